// Four ranks that the launcher has placed in namespaces. Each test names the placement it needs.
#include "model/checks.hpp"

namespace model {
namespace {

TEST(TwoHosts, TheLaneServesNeighboursAndMpiTheRest) {
  const Comm comm = Comm::fresh();
  EXPECT_EQ(comm.lane().neighbours, 1);
  EXPECT_FALSE(comm.lane().collectives);
  exercise(comm);
}

TEST(TwoHosts, ACommunicatorWithinOneHostGetsTheWholeLane) {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  const Comm comm = Comm::wrap(host, FERRY_PRIVATE | FERRY_OWNED);
  require(ferry_comm_set_up(comm));
  EXPECT_EQ(comm.size(), 2);
  EXPECT_TRUE(comm.lane().collectives);
  exercise(comm);
}

TEST(ProcessNamespaces, AForeignProcessIdIsNeverTrusted) {
  const Comm comm = Comm::fresh();
  EXPECT_FALSE(comm.lane().direct_copies);
  EXPECT_STRNE(comm.lane().reason, "");
  exercise(comm);
}

}  // namespace
}  // namespace model
