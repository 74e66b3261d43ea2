// Every collective against the serial model.
#include "model/checks.hpp"
#include "model/usage.hpp"

namespace model {
namespace {

/// The model's work grows with the square of the rank count, so blocks shrink as ranks grow.
int max_power(const Comm& comm) { return comm.size() <= 4 ? 18 : comm.size() <= 16 ? 16 : 11; }

TEST(Sweep, EachFormOnBothSidesOfEveryPowerOfTwo) {
  const Comm comm = Comm::fresh();
  const std::int64_t largest = comm.size() <= 2 ? 4 * kMiB : comm.size() <= 4 ? kMiB / 2 : kMiB / 8;
  Random random(1);
  for (const Form& form : kForms) {
    const ferry_type type = reduces(form) ? kInt64 : kByte;
    for (const std::int64_t bytes : sizes_around_powers_of_two(largest)) {
      const Collective call{form,
                            bytes / type.size,
                            type,
                            FERRY_SUM,
                            random.below(comm.size()),
                            random.next(),
                            random.one_in(2),
                            random.one_in(2)};
      EXPECT_TRUE(matches_model(comm, call));
    }
  }
}

TEST(Sweep, EverySmallSize) {
  const Comm comm = Comm::fresh();
  for (const char* name : {"broadcast", "broadcast_any", "all_reduce", "gather", "all_to_all"}) {
    for (std::int64_t bytes = 0; bytes <= 130; ++bytes) {
      EXPECT_TRUE(matches_model(comm, Collective{form_named(name), bytes, kByte}));
    }
  }
}

TEST(Sweep, EveryOperationOnEveryType) {
  const Comm comm = Comm::fresh();
  for (const ferry_type type : kTypes) {
    for (const std::uint32_t op : operations_on(type)) {
      for (const std::int64_t count : {std::int64_t{3}, std::int64_t{40000} / type.size + 1}) {
        EXPECT_TRUE(matches_model(comm, Collective{form_named("all_reduce"), count, type, op}));
      }
    }
  }
}

TEST(Model, RandomCallsMatch) {
  const Comm comm = Comm::fresh();
  Random random(number_from_environment("TEST_SEED", 1) * 100 + comm.size());
  for (int round = 0; round < (comm.size() <= 16 ? 300 : 60); ++round) {
    EXPECT_TRUE(matches_model(comm, random_collective(random, comm.size(), max_power(comm))));
  }
}

TEST(Model, EachFormMatchesAtEachRootInPlaceAndScattered) {
  const Comm comm = Comm::fresh();
  const std::int64_t large = (std::int64_t{1} << max_power(comm)) / 32 + 1;
  std::uint64_t seed = 0;
  for (const Form& form : kForms) {
    for (const int root : {0, comm.size() / 2, comm.last()}) {
      for (const std::int64_t count : {std::int64_t{5}, large}) {
        const bool in_place = root == comm.last();
        EXPECT_TRUE(matches_model(
            comm, Collective{form, count, kInt64, FERRY_SUM, root, ++seed, in_place, root != 0}));
      }
    }
  }
}

TEST(Model, RanksWithNothingToMoveMayPassNull) {
  const Comm comm = Comm::fresh();
  for (const Form& form : kForms) {
    EXPECT_TRUE(matches_model(comm, Collective{form, 0}));
  }
}

TEST(Model, LargeStructsReduceInRankOrder) {
  const Comm comm = Comm::fresh();
  for (const char* name : {"reduce", "all_reduce", "scan", "exclusive_scan"}) {
    for (const std::int64_t count : {1, 3, comm.size() <= 16 ? 301 : 67}) {
      EXPECT_TRUE(matches_model(comm, Collective{form_named(name), count, kLargeStruct,
                                                 FERRY_CALLBACK, comm.size() / 2, 1, count == 3}));
    }
  }
}

TEST(Model, ARootMayRunFarAheadOfTheOthers) {
  const Comm comm = Comm::fresh();
  for (const char* name : {"broadcast", "scatter", "gather", "reduce"}) {
    for (std::uint64_t seed = 0; seed < (comm.size() <= 16 ? 500 : 20); ++seed) {
      EXPECT_TRUE(
          matches_model(comm, Collective{form_named(name), 120, kInt64, FERRY_SUM, 0, seed}));
    }
  }
}

}  // namespace
}  // namespace model
