//! Compiles the little that Rust cannot express: `long double`, and MPI's macros.

fn main() {
    let mut build = cc::Build::new();
    add_source(&mut build, "src/memory/long_double.c");
    #[cfg(feature = "mpi")]
    {
        // The same probe as in mpi-sys, so that both see one MPI.
        let mpi = build_probe_mpi::probe().expect("no MPI was found: set MPICC");
        build.includes(&mpi.include_paths);
        if let Some(compiler) = mpi.mpicc {
            build.compiler(compiler);
        }
        add_source(&mut build, "src/mpi/constants.c");
    }
    build.compile("ferry_glue");
}

fn add_source(build: &mut cc::Build, path: &str) {
    println!("cargo::rerun-if-changed={path}");
    build.file(path);
}
