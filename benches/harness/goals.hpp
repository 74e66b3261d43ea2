// The speeds that Ferry aims for.
#pragma once

#include <string>
#include <vector>

#include "harness/plan.hpp"

namespace bench {

/// The least ratio to plain MPI, for every case.
constexpr double kFloor = 0.95;

enum class Setting : std::uint8_t {
  kTwoRanksOnLane,
  kCrowded,  // More ranks than cores, on the lane.
  kOther,
};

/// One ratio of one case.
struct Figure {
  const Case* one;
  Side side;
  double ratio;
};

struct Goal {
  std::string subject;
  std::vector<Figure> figures;
  double least_mean;  // 0 if there is none.
  double floor;       // Likewise.

  [[nodiscard]] std::size_t below_floor() const;
  [[nodiscard]] bool is_met() const;
};

double geometric_mean(const std::vector<Figure>& figures);
double worst(const std::vector<Figure>& figures);

/// The ratios of Ferry's interfaces to `baseline`, for the cases that timed it.
std::vector<Figure> figures_of(const std::vector<Case>& cases, Side baseline = kMpi);

/// Whether a ratio of this case is below its floor.
bool falls_short(const Case& one, Setting setting);

/// The goals that these cases bear on.
std::vector<Goal> goals_of(const std::vector<Case>& cases, Setting setting);

}  // namespace bench
