// Compares every case's results and times with plain MPI's.
#include <algorithm>
#include <cstdio>
#include <fstream>

#include "harness/machine.hpp"
#include "harness/measure.hpp"
#include "harness/report.hpp"
#include "modes.hpp"

namespace bench {
namespace {

constexpr double kBatchSeconds = 0.0006;
/// Ranks that share a core need several time slices each.
constexpr double kCrowdedBatchSeconds = 0.01;
/// A ratio this far below 1 is no longer put down to noise once it has been measured twice.
constexpr double kClearlySlow = 0.8;

Setting setting_of(const Job& job, const Machine& machine, const Options& options) {
  if (!job.collectives_on_lane || options.noise) {
    return Setting::kOther;
  }
  if (machine.crowded) {
    return Setting::kCrowded;
  }
  return job.size == 2 ? Setting::kTwoRanksOnLane : Setting::kOther;
}

void show_progress(const Job& job, const std::vector<Case>& cases, std::size_t next) {
  const Operation* operation = cases[next].operation;
  if (job.rank == 0 && (next == 0 || cases[next - 1].operation != operation)) {
    std::fprintf(stderr, "%3zu%% %s\n", 100 * next / cases.size(),
                 std::string(operation->name).c_str());
  }
}

/// Gives more rounds to the cases that `is_doubtful` picks. The earlier rounds still count.
template <class IsDoubtful>
void measure_again(Job& job, std::vector<Case>& cases, const Method& method, int rounds,
                   IsDoubtful is_doubtful) {
  const auto doubtful = std::count_if(cases.begin(), cases.end(), is_doubtful);
  if (job.rank == 0 && doubtful > 0) {
    std::fprintf(stderr, "Measuring %td cases again that fell short\n", doubtful);
  }
  for (Case& one : cases) {
    if (is_doubtful(one)) {
      one.steps[kBoost] = nullptr;
      prepare(job, one, method);
      time_rounds(job, one, method, rounds);
    }
  }
}

bool report_differences(const Job& job, const std::vector<Case>& cases) {
  std::size_t different = 0;
  for (const Case& one : cases) {
    different += one.differs ? 1 : 0;
    if (one.differs && job.rank == 0) {
      std::printf("RESULTS DIFFER: %s\n", describe(one).c_str());
    }
  }
  if (job.rank == 0) {
    std::printf("\n%zu cases on %d ranks; %zu differ from MPI's results.\n", cases.size(), job.size,
                different);
  }
  return different == 0;
}

}  // namespace

bool run_check(Job& job, const Options& options) {
  std::vector<Case> cases = plan_cases(options, job.size);
  for (Case& one : cases) {
    prepare(job, one, {options.seed, false, 0});
    compare_results(job, one);
  }
  return report_differences(job, cases);
}

bool run_timing(Job& job, const Options& options) {
  std::vector<Case> cases = plan_cases(options, job.size);
  std::ofstream csv;
  if (job.rank == 0 && !options.csv.empty()) {
    csv.open(options.csv);
    if (!csv) {
      fail(("cannot write " + options.csv).c_str());
    }
  }
  const Machine machine = inspect_machine(job);
  const Setting setting = setting_of(job, machine, options);
  const Method method{options.seed, options.touch,
                      machine.crowded ? kCrowdedBatchSeconds : kBatchSeconds};

  for (std::size_t next = 0; next < cases.size(); ++next) {
    show_progress(job, cases, next);
    prepare(job, cases[next], method);
    compare_results(job, cases[next]);
    time_rounds(job, cases[next], method, options.rounds);
  }
  measure_again(job, cases, method, options.rounds,
                [&](const Case& one) { return falls_short(one, setting); });
  measure_again(job, cases, method, 3 * options.rounds, [&](const Case& one) {
    return falls_short(one, setting) && worst(figures_of({one})) > kClearlySlow;
  });

  print_setting(job, machine);
  print_limits(job, machine);
  const std::vector<Goal> goals = goals_of(cases, setting);
  if (job.rank == 0) {
    print_by_size(cases);
    print_worst(cases, options.rows);
    print_goals(goals);
    write_csv(cases, csv);
  }
  const bool met =
      std::all_of(goals.begin(), goals.end(), [](auto& goal) { return goal.is_met(); });
  return report_differences(job, cases) && (met || !options.strict);
}

}  // namespace bench
