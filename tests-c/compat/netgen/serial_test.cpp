// The shim in a netgen that is built without MPI.
#include "caller.hpp"

#if defined(MPI_VERSION) || defined(FERRY_H)
#error "The serial mode must need neither MPI nor Ferry's library."
#endif

namespace {

using namespace ngcore;
using caller::items_of;
using caller::Vertex;
using caller::view_of;
using Ints = std::vector<int>;

static_assert(std::is_same_v<decltype(&NgMPI_Comm::Rank), std::size_t (NgMPI_Comm::*)() const>);

TEST(Serial, IsOneInvalidRank) {
  const NgMPI_Comm comm = NG_MPI_COMM_WORLD;
  Ints first{0};
  EXPECT_FALSE(comm.ValidCommunicator());
  EXPECT_EQ(comm.Rank(), 0U);
  EXPECT_EQ(comm.SubCommunicator(view_of(first)).Size(), 1U);
  EXPECT_FALSE(NG_MPI_COMM_WORLD == NG_MPI_COMM_NULL);
}

TEST(Serial, MessagesOfAnyTypeDoNothing) {
  const NgMPI_Comm comm;
  Vertex vertex{3, 4};
  Array<int> numbers{1, 2};
  comm.Send(std::string("text"), 0, 1);
  comm.Send(numbers, 0, 1);
  comm.Recv(numbers, 0, 1);
  comm.Recv(vertex, 0, 1);
  NgMPI_Requests requests;
  requests += comm.ISend(vertex, 0, 1);
  requests += comm.IRecv(FlatArray<int>(numbers), 0, 1);
  requests += comm.IBcast(numbers);
  comm.IBcast(numbers).Wait();
  EXPECT_EQ(requests.WaitAny(), 0);
  EXPECT_EQ(vertex.x, 3);
  EXPECT_EQ(items_of<int>(numbers), (Ints{1, 2}));
}

TEST(Serial, CollectivesActAsOnOneRank) {
  const NgMPI_Comm comm;
  EXPECT_EQ(comm.AllReduce(Vertex{3, 4}, NG_MPI_SUM).x, 3);
  EXPECT_EQ(comm.Reduce(5, NG_MPI_MAX), 5);
  Ints sent{8};
  Ints got{-1};
  comm.AllToAll(view_of(sent), view_of(got));
  comm.AllReduce(view_of(got), NG_MPI_SUM);
  EXPECT_EQ(got, Ints{8});
  comm.AllGather(9, view_of(got));
  EXPECT_EQ(got, Ints{9});
  comm.GatherRoot(view_of(got));
  EXPECT_EQ(got, Ints{0});

  DynamicTable<int> rows(1);
  DynamicTable<int> received;
  rows.Add(0, 6);
  comm.ExchangeTable(rows, received, 1);
  EXPECT_EQ(items_of(received[0]), Ints{6});
}

}  // namespace
