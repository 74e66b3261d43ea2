#include "harness/options.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include "harness/operation.hpp"

namespace bench {

const char* const kUsage = R"(usage: ./dev bench [OPTION...]
Times Ferry beside plain MPI. A ratio is MPI's time over Ferry's.

Where
  --ranks N         default 2
  --tcp             over TCP, between two network namespaces made for the run
What
  --quick           fewer sizes, up to 4 MiB
  --only A,B        operations or groups whose names contain A or B; =A is the whole name
  --interfaces A,B  of c, cpp and boost; default all
  --min-size SIZE   leave out smaller blocks; a size is like 800, 4k or 2M
  --max-size SIZE   leave out larger blocks
  --sizes A,B       exactly these sizes, and with them:
    --element NAME    double (default), float, int64, int32 or uint8
    --fresh           newly allocated output for each call
  --seed N          draws the odd sizes, their element types and the data
  --touch           write the input before each call, and read the output after it
  --rounds N        default 7
Output
  --rows N          worst ratios to print; default 25
  --csv FILE        every figure; default bench.csv in the build folder
  --picture FILE    ratios against size, as SVG; default bench.svg in the build folder
  --strict          exit 1 if a goal is missed, not only if results differ
Instead of timing Ferry
  --noise           time MPI against itself
  --check           only compare results
  --count           count steps, messages and bytes on 2 to 64 ranks, or on --ranks
  --late-peer       how long one late rank holds up the others; default 4 ranks
  --list            name the operations
)";

namespace {

std::vector<std::string> split(const std::string& text) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, ',');) {
    words.push_back(word);
  }
  return words;
}

using Units = std::map<std::string_view, std::uint64_t>;

std::uint64_t parse_number(const std::string& text, const Units& units = {{"", 1}}) {
  std::uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  const auto unit = units.find(std::string_view(rest, end - rest));
  if (error != std::errc() || unit == units.end() || number > UINT64_MAX / unit->second) {
    throw std::invalid_argument("cannot read the number '" + text + "'");
  }
  return number * unit->second;
}

std::size_t parse_size(const std::string& text) {
  static const Units units{{"", 1},      {"B", 1},     {"k", kKiB},   {"K", kKiB},
                           {"kB", kKiB}, {"KB", kKiB}, {"KiB", kKiB}, {"m", kMiB},
                           {"M", kMiB},  {"MB", kMiB}, {"MiB", kMiB}};
  return parse_number(text, units);
}

int parse_rounds(const std::string& text) {
  constexpr std::uint64_t kMost = 1000000;
  const std::uint64_t rounds = parse_number(text);
  if (rounds < 1 || rounds > kMost) {
    throw std::invalid_argument("must be from 1 to " + std::to_string(kMost));
  }
  return static_cast<int>(rounds);
}

std::vector<std::string> parse_interfaces(const std::string& text) {
  const std::vector<std::string> known = Options().interfaces;
  std::vector<std::string> names = split(text);
  for (const std::string& name : names) {
    if (std::find(known.begin(), known.end(), name) == known.end()) {
      throw std::invalid_argument("'" + name + "' is not c, cpp or boost");
    }
  }
  return names;
}

bool set_flag(Options& options, std::string_view name) {
  static const std::map<std::string_view, Mode> modes{
      {"--check", Mode::kCheck}, {"--count", Mode::kCount}, {"--late-peer", Mode::kLatePeer},
      {"--list", Mode::kList},   {"--help", Mode::kHelp},   {"-h", Mode::kHelp}};
  static const std::map<std::string_view, bool Options::*> flags{{"--quick", &Options::quick},
                                                                 {"--fresh", &Options::fresh},
                                                                 {"--touch", &Options::touch},
                                                                 {"--noise", &Options::noise},
                                                                 {"--strict", &Options::strict}};
  if (const auto mode = modes.find(name); mode != modes.end()) {
    options.mode = mode->second;
    return true;
  }
  if (const auto flag = flags.find(name); flag != flags.end()) {
    options.*flag->second = true;
    return true;
  }
  return false;
}

using Setter = void (*)(Options& options, const std::string& value);

Setter setter_of(std::string_view name) {
  using Text = const std::string&;
  static const std::map<std::string_view, Setter> setters{
      {"--only", [](Options& o, Text value) { o.only = split(value); }},
      {"--interfaces", [](Options& o, Text value) { o.interfaces = parse_interfaces(value); }},
      {"--min-size", [](Options& o, Text value) { o.min_size = parse_size(value); }},
      {"--max-size", [](Options& o, Text value) { o.max_size = parse_size(value); }},
      {"--sizes",
       [](Options& o, Text value) {
         for (const std::string& size : split(value)) {
           o.sizes.push_back(parse_size(size));
         }
       }},
      {"--element", [](Options& o, Text value) { o.element = value; }},
      {"--seed", [](Options& o, Text value) { o.seed = parse_number(value); }},
      {"--rounds", [](Options& o, Text value) { o.rounds = parse_rounds(value); }},
      {"--rows", [](Options& o, Text value) { o.rows = parse_number(value); }},
      {"--csv", [](Options& o, Text value) { o.csv = value; }}};
  const auto found = setters.find(name);
  if (found == setters.end()) {
    throw std::invalid_argument("no such option; see --help");
  }
  return found->second;
}

}  // namespace

Options parse_options(int argc, char** argv) {
  Options options;
  for (int i = 1; i < argc; ++i) {
    const std::string name = argv[i];
    try {
      if (set_flag(options, name)) {
        continue;
      }
      const Setter set = setter_of(name);
      if (++i == argc) {
        throw std::invalid_argument("needs a value");
      }
      set(options, argv[i]);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(name + ": " + error.what());
    }
  }
  if (options.sizes.empty() && (options.fresh || options.element != Options().element)) {
    throw std::invalid_argument("--fresh and --element need --sizes");
  }
  return options;
}

}  // namespace bench
