// Hangs and disagreements that a call returns as an error.
#include <functional>

#include "model/checks.hpp"

namespace model {
namespace {

Comm serial_comm() { return Comm::fresh(FERRY_PRIVATE | FERRY_SERIAL_CALLS); }

std::vector<std::string> rank_names(int count) {
  std::vector<std::string> names(count);
  for (int rank = 0; rank < count; ++rank) {
    names[rank] = rank_name(rank);
  }
  return names;
}

void expect_framed_calls_to_work(const Comm& comm) {
  // A message from here could end a wait of which the report is still on its way.
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(matches_model(comm, Transfer{Verb::kDistribute, bytes_message(9)}));
  EXPECT_TRUE(matches_model(comm, Transfer{Verb::kCollect, bytes_message(9)}));
}

TEST(Cycle, OfReceivesFailsOnEveryRankWithinTenSeconds) {
  const Comm comm = serial_comm();
  int value = 0;
  const double start = MPI_Wtime();
  EXPECT_TRUE(
      fails(receive_value(comm, value, comm.next()), FERRY_ERR_DEADLOCK, rank_names(comm.size())));
  EXPECT_LT(MPI_Wtime() - start, 10);
  expect_framed_calls_to_work(comm);
}

TEST(Cycle, ShowsTheMessagesThatWentTheWrongWay) {
  const Comm comm = serial_comm();
  if (comm.size() < 3) {
    GTEST_SKIP() << "two ranks have only one way";
  }
  const Message stray{FERRY_SEQUENCE, kFloat, 217, 1, 1};
  if (comm.rank() == 0) {
    EXPECT_TRUE(matches_model(comm, Transfer{Verb::kSend, stray, 1}));
  }
  int value = 0;
  EXPECT_TRUE(fails(receive_value(comm, value, comm.next()), FERRY_ERR_DEADLOCK,
                    {"sequence", "217", "4-byte float"}));
  if (comm.rank() == 1) {
    EXPECT_TRUE(matches_model(comm, Transfer{Verb::kReceive, stray, 0}));
  }
  expect_framed_calls_to_work(comm);
}

TEST(Cycle, SparesTheRanksThatOnlyWaitForIt) {
  const Comm comm = serial_comm();
  int value = 0;
  if (comm.rank() < 2) {
    EXPECT_TRUE(
        fails(receive_value(comm, value, 1 - comm.rank()), FERRY_ERR_DEADLOCK, rank_names(2)));
  }
  for (int rank = 2; rank < comm.size() && comm.rank() == 0; ++rank) {
    EXPECT_TRUE(ok(send_value(comm, value, rank)));
  }
  EXPECT_TRUE(comm.rank() < 2 || ok(receive_value(comm, value, 0)));
  expect_framed_calls_to_work(comm);
}

TEST(Cycle, OfOneRankThatWaitsForItself) {
  const Comm comm = serial_comm();
  int value = 0;
  EXPECT_TRUE(
      fails(receive_value(comm, value, comm.rank()), FERRY_ERR_DEADLOCK, {rank_name(comm.rank())}));
}

TEST(Cycle, IsFoundWithLentTagsOnceSetUp) {
  const Comm comm = Comm::with_lent_tags(FERRY_SERIAL_CALLS);
  require(ferry_comm_set_up(comm));
  int value = 0;
  EXPECT_TRUE(fails(receive_value(comm, value, comm.next()), FERRY_ERR_DEADLOCK));
  expect_framed_calls_to_work(comm);
}

TEST(Cycle, OfACollectiveThatMeetsAReceive) {
  for (const char* name : {"barrier", "broadcast", "all_reduce"}) {
    const Comm comm = serial_comm();
    if (!comm.lane().collectives) {
      GTEST_SKIP() << "Ferry cannot see into MPI's collectives";
    }
    const Collective call{form_named(name), 1};
    int value = 0;
    if (comm.rank() == 0) {
      EXPECT_TRUE(fails(receive_value(comm, value, 1), FERRY_ERR_DEADLOCK, rank_names(2)));
    } else {
      EXPECT_NE(perform(comm, call).status, FERRY_OK);
    }
    expect_framed_calls_to_work(comm);
  }
}

TEST(Cycle, OfALargeBroadcastWhoseRootMeetsAReceive) {
  const Comm comm = serial_comm();
  if (!comm.lane().collectives) {
    GTEST_SKIP() << "Ferry cannot see into MPI's collectives";
  }
  // The rings are then in the middle of a lap.
  for (int call = 0; call < 30; ++call) {
    EXPECT_TRUE(matches_model(comm, Collective{form_named("broadcast"), 125}));
  }
  int value = 0;
  if (comm.rank() == 0) {
    EXPECT_TRUE(fails(perform(comm, {form_named("broadcast"), 100000}).status, FERRY_ERR_DEADLOCK));
  } else if (comm.rank() == 1) {
    EXPECT_TRUE(fails(receive_value(comm, value, 0), FERRY_ERR_DEADLOCK, {"broadcast"}));
  }
  expect_framed_calls_to_work(comm);
}

/// The last rank changes its call. No rank may get a wrong result, and all must learn of it.
void expect_disagreement(const Collective& usual, const std::function<void(Collective&)>& change) {
  const Comm comm = serial_comm();
  Collective odd = usual;
  change(odd);
  SCOPED_TRACE(describe(usual) + " against " + describe(odd));
  std::vector<const Collective*> calls(comm.size(), &usual);
  calls.back() = &odd;

  const Outcome outcome = perform(comm, *calls[comm.rank()]);
  EXPECT_EQ(silent_fault(outcome, expected(calls, comm.rank())), "");
  // A rank may get through the barrier in which the others first meet the stray data.
  const ferry_status first = ferry_barrier(comm);
  const ferry_status later = first == FERRY_OK ? ferry_barrier(comm) : first;
  MPI_Barrier(MPI_COMM_WORLD);
  // Ranks with different roots may also wait for each other, and then either finding comes first.
  const bool may_deadlock = usual.root != odd.root || usual.form.flow != odd.form.flow;
  const bool deadlock = may_deadlock && later == FERRY_ERR_DEADLOCK;
  EXPECT_TRUE(fails(later, deadlock ? FERRY_ERR_DEADLOCK : FERRY_ERR_MISMATCH, {"rank "}));
  EXPECT_TRUE(outcome.status == FERRY_OK || outcome.status == FERRY_ERR_MISMATCH ||
              (may_deadlock && outcome.status == FERRY_ERR_DEADLOCK));
}

TEST(Disagreement, OnCountTypeOperationOrRootIsAnError) {
  for (const Form& form : kForms) {
    for (const std::int64_t count : {2, 40000}) {
      if (form.sizes != Sizes::kEqual || form.flow == Flow::kBarrier) {
        continue;
      }
      const Collective usual{form, count};
      expect_disagreement(usual, [](Collective& call) { ++call.count; });
      expect_disagreement(usual, [](Collective& call) { call.count = 0; });
      expect_disagreement(usual, [](Collective& call) { call.type = kDouble; });
      if (reduces(form)) {
        expect_disagreement(usual, [](Collective& call) { call.op = FERRY_MAX; });
      }
      if (has_root(form)) {
        expect_disagreement(usual, [](Collective& call) { call.root = 1; });
      }
    }
  }
}

TEST(Disagreement, OnTheCollectiveIsAnError) {
  // Four places on, the data flows another way.
  for (std::size_t index = 0; index < kForms.size(); ++index) {
    expect_disagreement({kForms.at(index), 3}, [&](Collective& call) {
      call.form = kForms.at((index + 4) % kForms.size());
    });
  }
}

TEST(Disagreement, NamesWhatEachSideCalled) {
  const Comm comm = serial_comm();
  const Collective call{form_named("all_reduce"), comm.rank() == 0 ? 1234 : 4321};
  EXPECT_TRUE(fails(perform(comm, call).status, FERRY_ERR_MISMATCH, {"1234", "4321", "rank 0"}));
}

TEST(Timeout, AReceiveFailsAndCanBeRepeated) {
  const Comm comm = Comm::fresh();
  int value = 0;
  if (comm.rank() == 0) {
    EXPECT_TRUE(fails(receive_value(comm, value, 1), FERRY_ERR_TIMEOUT,
                      {"FERRY_TIMEOUT", "rank 0", "rank 1"}));
  }
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(ok(comm.rank() == 0 ? receive_value(comm, value, 1) : send_value(comm, 8, 0)));
  EXPECT_EQ(value, comm.rank() == 0 ? 8 : 0);
}

}  // namespace
}  // namespace model
