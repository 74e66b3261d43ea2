// Stand-ins for the declaration of MpiAdapter and the MPI classes around it.
#ifndef FERRY_TESTS_ARCANE_HOST_ADAPTER_HPP
#define FERRY_TESTS_ARCANE_HOST_ADAPTER_HPP

#include <mutex>

#include "host/message_passing.hpp"
#include "profiled_calls.hpp"

namespace Arcane::MessagePassing::Mpi {

struct IMpiProfiling : IProfiler {
#define DECLARE(name, function, parameters, arguments) virtual void name parameters = 0;
  PROFILED_CALLS(DECLARE)
#undef DECLARE
};

struct NoMpiProfiling : IMpiProfiling {
#define FORWARD(name, function, parameters, arguments) \
  void name parameters final { function arguments; }
  PROFILED_CALLS(FORWARD)
#undef FORWARD
};

class MpiLock {
 public:
  class Section {
   public:
    explicit Section(MpiLock* lock) {
      if (lock != nullptr) {
        held_ = std::unique_lock(lock->mutex_);
      }
    }

   private:
    std::unique_lock<std::mutex> held_;
  };

 private:
  std::mutex mutex_;
};

struct MpiRequest : Request {
  using Request::Request;
};

class MpiMessagePassingMng {
 public:
  MpiMessagePassingMng(MPI_Comm comm, bool owns) : comm_(comm), owns_(owns) {}
  MpiMessagePassingMng(const MpiMessagePassingMng&) = delete;
  MpiMessagePassingMng& operator=(const MpiMessagePassingMng&) = delete;
  ~MpiMessagePassingMng() {
    if (owns_) {
      MPI_Comm_free(&comm_);
    }
  }
  const MPI_Comm* getMPIComm() const { return &comm_; }

 private:
  MPI_Comm comm_;
  bool owns_;
};

struct StandaloneMpiMessagePassingMng {
  static MpiMessagePassingMng* create(MPI_Comm comm, bool owns) {
    return new MpiMessagePassingMng(comm, owns);
  }
};

class MpiMachineShMemWinBaseInternalCreator {
 public:
  MpiMachineShMemWinBaseInternalCreator(MPI_Comm /*machine*/, Int32 /*rank*/, Int32 size,
                                        MPI_Comm /*world*/, Int32 /*world_size*/)
      : size_(size) {}
  ArrayView<const Int32> machineRanks() const { return {size_, nullptr}; }

 private:
  Int32 size_;
};

class MpiAdapter : public TraceAccessor, public IRequestCreator {
 public:
  class RequestSet;

  MpiAdapter(ITraceMng*, IStat*, MPI_Comm, MpiLock*, IMpiProfiling* = nullptr);
  MpiAdapter(const MpiAdapter&) = delete;
  MpiAdapter& operator=(const MpiAdapter&) = delete;
  void destroy();

  void barrier();
  void broadcast(void*, Int64, Int32, MPI_Datatype);
  void gather(const void*, void*, Int64, Int32, MPI_Datatype);
  void allGather(const void*, void*, Int64, MPI_Datatype);
  void gatherVariable(const void*, void*, const int*, const int*, Int64, Int32, MPI_Datatype);
  void allGatherVariable(const void*, void*, const int*, const int*, Int64, MPI_Datatype);
  void scatterVariable(const void*, const int*, const int*, void*, Int64, Int32, MPI_Datatype);
  void allToAll(const void*, void*, Int32, MPI_Datatype);
  void allToAllVariable(const void*, const int*, const int*, void*, const int*, const int*,
                        MPI_Datatype);
  void reduce(const void*, void*, Int64, MPI_Datatype, MPI_Op, Int32);
  void allReduce(const void*, void*, Int64, MPI_Datatype, MPI_Op);
  void scan(const void*, void*, Int64, MPI_Datatype, MPI_Op);

  Request nonBlockingBarrier();
  Request nonBlockingBroadcast(void*, Int64, Int32, MPI_Datatype);
  Request nonBlockingGather(const void*, void*, Int64, Int32, MPI_Datatype);
  Request nonBlockingAllGather(const void*, void*, Int64, MPI_Datatype);
  Request nonBlockingAllToAll(const void*, void*, Int32, MPI_Datatype);
  Request nonBlockingAllToAllVariable(const void*, const int*, const int*, void*, const int*,
                                      const int*, MPI_Datatype);
  Request nonBlockingAllReduce(const void*, void*, Int64, MPI_Datatype, MPI_Op);

  Request directSend(const void*, Int64, Int32, Int64, MPI_Datatype, int, bool);
  Request directRecv(void*, Int64, Int32, Int64, MPI_Datatype, int, bool);
  Request directRecv(void*, Int64, MessageId, Int64, MPI_Datatype, bool);
  Request directSendPack(const void*, Int64, Int32, int, bool);
  Request directRecvPack(void*, Int64, Int32, int, bool);
  Request sendNonBlockingNoStat(const void*, Int64, Int32, MPI_Datatype, int);
  Request receiveNonBlockingNoStat(void*, Int64, Int32, MPI_Datatype, int);
  void directSendRecv(const void*, Int64, void*, Int64, Int32, Int64, MPI_Datatype);
  void probeRecvPack(UniqueArray<Byte>&, Int32);
  MessageId probeMessage(PointToPointMessageInfo);
  MessageSourceInfo legacyProbeMessage(PointToPointMessageInfo);

  void waitAllRequests(ArrayView<Request>);
  void waitSomeRequests(ArrayView<Request>, ArrayView<bool>, bool);
  void waitSomeRequestsMPI(ArrayView<Request>, ArrayView<bool>, ArrayView<MPI_Status>, bool);
  bool testRequest(Request&);
  void freeRequest(Request&);
  Request buildRequest(int, MPI_Request);

  void setRequestErrorAreFatal(bool);
  bool isRequestErrorAreFatal() const;
  void setPrintRequestError(bool);
  bool isPrintRequestError() const;
  void setCheckRequest(bool);
  bool isCheckRequest() const;
  void enableDebugRequest(bool);
  void setMpiProfiling(IMpiProfiling*);
  IMpiProfiling* getMpiProfiling() const;
  void setProfiler(IProfiler*);
  IProfiler* profiler() const;
  int toMPISize(Int64);
  MpiMessagePassingMng* commSplit(bool);
  void initializeWindowCreator(MPI_Comm);
  MpiMachineShMemWinBaseInternalCreator* windowCreator() const;

  int commRank() const { return m_comm_rank; }
  int commSize() const { return m_comm_size; }
  MpiLock* mpiLock() const { return m_mpi_lock; }
  void setTraceMPIMessage(bool on) { m_is_trace = on; }
  bool isTraceMPIMessage() const { return m_is_trace; }
  bool isAllowNullRankForAnySource() const { return m_is_allow_null_rank_for_any_source; }

 protected:
  ~MpiAdapter() override;

 private:
  void _trace(const char*);

  IStat* m_stat;
  MpiLock* m_mpi_lock;
  IMpiProfiling* m_mpi_prof;
  MPI_Comm m_communicator;
  int m_comm_rank = A_PROC_NULL_RANK;
  int m_comm_size = 0;
  Int64 m_nb_all_reduce = 0;
  Int64 m_nb_reduce = 0;
  bool m_is_trace = false;
  RequestSet* m_request_set = nullptr;
  [[maybe_unused]] MPI_Request m_empty_request1;
  [[maybe_unused]] MPI_Request m_empty_request2;
  bool m_is_allow_null_rank_for_any_source = true;
  Ref<MpiMachineShMemWinBaseInternalCreator> m_window_creator;
};

}  // namespace Arcane::MessagePassing::Mpi

#endif
