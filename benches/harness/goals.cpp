#include "harness/goals.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "harness/measure.hpp"

namespace bench {
namespace {

constexpr double kLaneMean = 1.8;
constexpr double kSmallHaloFloor = 1.4;
constexpr double kSmallSparseFloor = 1.5;
constexpr double kCppLayerMean = 1 / 1.03;
constexpr std::size_t kSmallHalo = 4 * kKiB;
constexpr std::size_t kSmallSparseMessage = kKiB;

bool in(const Case& one, Group group) { return one.operation->group == group; }
bool is_core(const Case& one) { return in(one, Group::kFramed) || in(one, Group::kCollective); }
bool is_small_halo(const Case& one) { return in(one, Group::kHalo) && one.bytes() <= kSmallHalo; }
bool is_small_sparse(const Case& one) {
  return in(one, Group::kSparse) && one.bytes() <= kSmallSparseMessage;
}

double floor_of(const Case& one, Setting setting) {
  if (setting != Setting::kTwoRanksOnLane) {
    return kFloor;
  }
  if (is_small_halo(one)) {
    return kSmallHaloFloor;
  }
  return is_small_sparse(one) ? kSmallSparseFloor : kFloor;
}

double core_mean(Setting setting) {
  if (setting == Setting::kTwoRanksOnLane) {
    return kLaneMean;
  }
  return setting == Setting::kCrowded ? 1 : 0;
}

template <class Keep>
std::vector<Figure> select(const std::vector<Figure>& figures, Keep keep) {
  std::vector<Figure> kept;
  std::copy_if(figures.begin(), figures.end(), std::back_inserter(kept),
               [&](const Figure& figure) { return keep(*figure.one); });
  return kept;
}

}  // namespace

std::size_t Goal::below_floor() const {
  return std::count_if(figures.begin(), figures.end(),
                       [&](const Figure& figure) { return figure.ratio < floor; });
}

bool Goal::is_met() const { return below_floor() == 0 && geometric_mean(figures) >= least_mean; }

double geometric_mean(const std::vector<Figure>& figures) {
  double sum = 0;
  for (const Figure& figure : figures) {
    sum += std::log(figure.ratio);
  }
  return std::exp(sum / static_cast<double>(figures.size()));
}

double worst(const std::vector<Figure>& figures) {
  double least = HUGE_VAL;
  for (const Figure& figure : figures) {
    least = std::min(least, figure.ratio);
  }
  return least;
}

std::vector<Figure> figures_of(const std::vector<Case>& cases, Side baseline) {
  std::vector<Figure> figures;
  for (const Case& one : cases) {
    for (const Side side : {kC, kCpp}) {
      if (side != baseline && !one.seconds[side].empty() && !one.seconds[baseline].empty()) {
        figures.push_back({&one, side, ratio(one, side, baseline)});
      }
    }
  }
  return figures;
}

bool falls_short(const Case& one, Setting setting) {
  const auto is_short = [&](Side side) {
    return !one.seconds[side].empty() && ratio(one, side) < floor_of(one, setting);
  };
  return is_short(kC) || is_short(kCpp);
}

std::vector<Goal> goals_of(const std::vector<Case>& cases, Setting setting) {
  const std::vector<Figure> all = figures_of(cases);
  std::vector<Goal> goals;
  const auto add = [&](const char* subject, std::vector<Figure> figures, double mean, bool floor) {
    if (!figures.empty()) {
      const double least = floor ? floor_of(*figures.front().one, setting) : 0;
      goals.push_back({subject, std::move(figures), mean, least});
    }
  };
  const auto add_group = [&](const char* subject, Group group) {
    const auto is_rest_of_group = [&](const Case& one) {
      return in(one, group) && !is_small_halo(one) && !is_small_sparse(one);
    };
    add(subject, select(all, is_rest_of_group), 0, true);
  };
  const auto is_fresh_core = [](const Case& one) { return is_core(one) && one.fresh; };
  const auto is_reused_core = [](const Case& one) { return is_core(one) && !one.fresh; };
  const auto is_reused = [](const Case& one) { return !one.fresh; };

  add("Framed messages and collectives", select(all, is_core), core_mean(setting), true);
  add("- of those, into reused buffers", select(all, is_reused_core), 0, false);
  add("- of those, into fresh buffers", select(all, is_fresh_core), 0, false);
  add_group("Plain messages, non-blocking collectives", Group::kPlain);
  add("Halos up to 4 KiB", select(all, is_small_halo), 0, true);
  add_group("Larger halos", Group::kHalo);
  add("Sparse exchange up to 1 KiB", select(all, is_small_sparse), 0, true);
  add_group("Larger sparse exchange", Group::kSparse);
  add_group("Sort, partition and scatter", Group::kRedistribute);
  // The C++ API advises huge pages for the vectors that it allocates; the C side here does not.
  add("C++ API against the C call", select(figures_of(cases, kC), is_reused), kCppLayerMean, false);
  add("Ferry against Boost.MPI", figures_of(cases, kBoost), 0, false);
  return goals;
}

}  // namespace bench
