// Halo plans.
#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "checks.hpp"

namespace api {
namespace {

using Indices = std::vector<std::int64_t>;

/// The index lists of all ranks. Every rank works out the same ones.
struct Layout {
  std::vector<Indices> owned;
  std::vector<Indices> ghosts;
};

/// Runs of up to `run` consecutive indices, with gaps, dealt to random owners. Ghosts are runs too.
/// They may repeat, and be the rank's own.
Layout random_layout(unsigned seed, int size, std::size_t indices, std::size_t run) {
  std::mt19937 random(seed);
  const auto ranks = static_cast<std::size_t>(size);
  Layout layout{std::vector<Indices>(ranks), std::vector<Indices>(ranks)};
  Indices all;
  for (std::int64_t index = seed % 2 == 0 ? 0 : -(std::int64_t{1} << 40); all.size() < indices;) {
    Indices& owned = layout.owned[random() % ranks];
    for (std::size_t left = 1 + random() % run; left > 0; --left) {
      owned.push_back(index);
      all.push_back(index++);
    }
    index += static_cast<std::int64_t>(random() % 2 * (random() % 1000));
  }
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    for (const std::size_t wanted = random() % indices; layout.ghosts[rank].size() < wanted;) {
      const std::size_t first = random() % all.size();
      const std::size_t end = std::min(all.size(), first + 1 + random() % run);
      for (std::size_t i = first; i < end; ++i) {
        layout.ghosts[rank].push_back(all[i]);
      }
    }
    if (seed % 3 == 0) {
      std::shuffle(layout.owned[rank].begin(), layout.owned[rank].end(), random);
    }
  }
  return layout;
}

template <class T>
std::vector<T> values_of(const Indices& indices, std::size_t block) {
  std::vector<T> values;
  for (const std::int64_t index : indices) {
    for (std::size_t i = 0; i < block; ++i) {
      values.push_back(static_cast<T>((index & 0xffff) * 7 + static_cast<std::int64_t>(i)));
    }
  }
  return values;
}

class Halo : public Api {
 protected:
  template <class T>
  void expect_update(ferry::Halo& halo, const Layout& layout, std::size_t block) const {
    std::vector<T> ghosts;
    halo.update(values_of<T>(layout.owned[me], block), ghosts, block);
    EXPECT_TRUE(ghosts == values_of<T>(layout.ghosts[me], block)) << "block " << block;
  }

  void expect_accumulate(ferry::Halo& halo, const Layout& layout, std::size_t block) const {
    std::map<std::int64_t, double> weights;
    for (std::size_t other = 0; other < layout.ghosts.size(); ++other) {
      for (const std::int64_t index : layout.ghosts[other]) {
        weights[index] += static_cast<double>(other + 1);
      }
    }
    auto owned = values_of<double>(layout.owned[me], block);
    auto want = owned;
    for (std::size_t i = 0; i < want.size(); ++i) {
      want[i] *= 1 + weights[layout.owned[me][i / block]];
    }
    auto ghosts = values_of<double>(layout.ghosts[me], block);
    for (double& value : ghosts) {
      value *= rank + 1;
    }
    halo.accumulate(owned, ghosts, ferry::sum, block);
    EXPECT_TRUE(owned == want) << "block " << block;
  }

  /// Each rank owns its own number, and needs that of the rank before it.
  [[nodiscard]] ferry::Halo ring() const { return {comm, Ints{rank}, Ints{previous}}; }

  std::size_t me = static_cast<std::size_t>(rank);
};

TEST_F(Halo, RandomPlansServeEveryTypeAndBlock) {
  const std::vector<std::pair<std::size_t, std::size_t>> indices_and_runs{
      {3, 1}, {40, 1}, {300, 4}, {3000, 1}, {3000, 200}, {12'000, 6000}};
  unsigned seed = 0;
  for (const auto& [indices, run] : indices_and_runs) {
    SCOPED_TRACE(++seed);
    const Layout layout = random_layout(seed, size, indices, run);
    ferry::Halo halo(comm, layout.owned[me], layout.ghosts[me]);
    for (const std::size_t block : {1U, 3U, 2U, 0U, 11U}) {
      expect_update<double>(halo, layout, block);
      expect_update<std::uint8_t>(halo, layout, block);
      expect_accumulate(halo, layout, block);
    }
  }
}

TEST_F(Halo, OneContainerHoldsOwnedValuesThenGhosts) {
  ferry::Halo halo = ring();
  std::vector<std::array<int, 2>> values{{rank, 1}, {-1, -1}};
  halo.update(values);
  EXPECT_EQ(values[1], (std::array{previous, 1}));
  halo.accumulate(values);
  EXPECT_EQ(values[0], (std::array{2 * rank, 2}));
  EXPECT_EQ(values[1], (std::array{previous, 1}));
}

TEST_F(Halo, GhostsAreCombinedInRankOrder) {
  ferry::Halo halo(comm, Ints{rank}, Ints{last / 2, last / 2});
  std::vector<std::string::size_type> digits{9, me, 8};
  halo.accumulate(digits, [](std::size_t a, std::size_t b) { return a * 10 + b; });
  std::string want = "9";
  for (int other = 0; other < size && rank == last / 2; ++other) {
    want += std::to_string(other) + "8";
  }
  EXPECT_EQ(std::to_string(digits[0]), want);
}

TEST_F(Halo, PlansOverlapEachOtherAndOtherCalls) {
  for (const std::size_t block : {1U, 100'000U}) {
    ferry::Halo first = ring();
    ferry::Halo second = ring();
    Ints lent(2 * block, 10 * rank);
    auto update = first.begin_update(Ints(2 * block, rank), block);
    auto accumulation = second.begin_accumulate(ferry::Span(lent), ferry::sum, block);
    EXPECT_EQ(update.owned()[block - 1], rank);
    accumulation.owned()[0] += 1;
    if (rank % 2 == 0) {
      accumulation.wait();
    }
    EXPECT_EQ(comm.all_reduce(1), size);
    EXPECT_EQ(update.wait().back(), previous);
    if (rank % 2 == 1) {
      accumulation.wait();
    }
    EXPECT_EQ(lent[0], 10 * rank + 1 + 10 * next);
  }
}

TEST_F(Halo, ARankThatOnlySendsMayRunFarAhead) {
  ferry::Halo halo(comm, Ints{rank}, rank == 0 ? Ints() : Ints{0});
  Ints ghosts;
  int wrong = 0;
  for (int round = 0; round < 2000; ++round) {
    halo.update(Ints(200, round), ghosts, 200);
    wrong += rank == 0 || ghosts == Ints(200, round) ? 0 : 1;
  }
  EXPECT_EQ(wrong, 0);
}

TEST_F(Halo, APlanOutlivesItsCommunicator) {
  ferry::Halo halo(comm.duplicate(), Ints{rank}, Ints{previous});
  Ints values{rank, -1};
  halo.update(values);
  EXPECT_EQ(values[1], previous);
}

TEST_F(Halo, EmptyAndExtremeIndicesAreFine) {
  ferry::Halo empty(comm, Ints(), Ints());
  empty.update(Ints());

  const Indices ends{std::numeric_limits<std::int64_t>::max(),
                     std::numeric_limits<std::int64_t>::min()};
  ferry::Halo halo(comm, rank == last ? ends : Indices(), ends);
  Ints ghosts;
  halo.update(rank == last ? Ints{1, 2} : Ints(), ghosts);
  EXPECT_EQ(ghosts, (Ints{1, 2}));
}

TEST_F(Halo, AGhostWithoutAnOwnerIsAnErrorOnEveryRank) {
  for (const int missing : {-3, 1, 1000}) {
    EXPECT_TRUE(
        fails(FERRY_ERR_ARGUMENT,
              "rank " + std::to_string(last) + " needs index " + std::to_string(missing) +
                  ", which no rank owns",
              [&] { ferry::Halo(comm, Ints{2 * rank}, Ints{rank == last ? missing : 0}); }));
  }
}

TEST_F(Halo, AnIndexWithTwoOwnersIsAnErrorOnEveryRank) {
  Ints owned(10);
  std::iota(owned.begin(), owned.end(), 10 * rank);
  if (rank == last) {
    owned.push_back(4);
  }
  const std::string text = size == 1 ? "rank 0 owns index 4 twice"
                                     : "ranks 0 and " + std::to_string(last) + " both own index 4";
  EXPECT_TRUE(fails(FERRY_ERR_ARGUMENT, text, [&] { ferry::Halo(comm, owned, Ints()); }));
}

TEST_F(Halo, MisuseIsRefusedAndThePlanStaysUsable) {
  ferry::Halo halo = ring();
  Ints values{rank, -1};
  const ferry_type type = ferry::detail::type_of<int>();
  EXPECT_TRUE(fails(FERRY_ERR_ARGUMENT, "3 for each of 2", [&] { halo.update(values, 3); }));
  EXPECT_EQ(ferry_halo_end(halo.get()), FERRY_ERR_STATE);
  EXPECT_EQ(ferry_halo_end(nullptr), FERRY_ERR_ARGUMENT);
  EXPECT_EQ(ferry_halo_update(halo.get(), nullptr, &values[1], 1, type), FERRY_ERR_ARGUMENT);
  EXPECT_EQ(ferry_halo_update(halo.get(), values.data(), &values[1], -1, type), FERRY_ERR_ARGUMENT);
  EXPECT_EQ(ferry_halo_update(halo.get(), values.data(), &values[1], std::int64_t{1} << 62, type),
            FERRY_ERR_ARGUMENT);
  {
    const auto dropped = halo.begin_update(ferry::Span(values));
    EXPECT_TRUE(fails(FERRY_ERR_STATE, "not ended", [&] { halo.update(values); }));
  }
  EXPECT_EQ(values[1], previous);
}

TEST_F(Halo, ReleasingAPlanEndsItsExchange) {
  Ints values(200'000, rank);
  {
    const ferry::Halo halo = ring();
    ferry::check(ferry_halo_begin_update(halo.get(), values.data(), &values[100'000], 100'000,
                                         ferry::detail::type_of<int>()));
  }
  EXPECT_EQ(values.back(), previous);
}

}  // namespace
}  // namespace api
