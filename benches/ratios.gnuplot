# Draws the ratios in the CSV file named by $FIGURES against size, as SVG on standard output.
set terminal svg size 900, 480 font "sans,13" background "white"
set datafile separator comma
set datafile columnheaders
figures = '< cat "$FIGURES"'

set logscale xy 2
set xrange [4:2**29]
set yrange [*<0.7:4<*]
set xtics ("8 B" 8, "64 B" 64, "512 B" 512, "4 KiB" 2**12, "32 KiB" 2**15, "256 KiB" 2**18, \
           "2 MiB" 2**21, "16 MiB" 2**24, "256 MiB" 2**28)
set format y "%gx"
set xlabel "Size of a block"
set ylabel "Plain MPI's time over Ferry's"
set grid xtics ytics linetype 1 linecolor rgb "#dddddd"
set key above
set arrow from graph 0, first 1 to graph 1, first 1 nohead front

# Groups stand side by side at each size. Operations without data are drawn at 8 B.
groups = "framed collective halo sparse redistribute plain"
colours = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #888888"
size(i) = (column("bytes") > 0 ? column("bytes") : 8) * 1.12**(i - 3.5)
ratio(i, buffers) = strcol("group") eq word(groups, i) && strcol("buffers") eq buffers \
                    ? column("ratio") : NaN

plot for [i = 1:words(groups)] figures using (size(i)):(ratio(i, "reused")) \
       with points pointtype 7 pointsize 0.45 linecolor rgb word(colours, i) title word(groups, i), \
     for [i = 1:words(groups)] figures using (size(i)):(ratio(i, "fresh")) \
       with points pointtype 8 pointsize 0.6 linecolor rgb word(colours, i) notitle, \
     keyentry with points pointtype 8 pointsize 0.6 linecolor "black" title "into fresh buffers"
