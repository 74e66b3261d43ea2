// Part of <ferry/compat/sctl.hpp>: communicators, messages and collectives with SCTL_HAVE_MPI.
#ifndef FERRY_COMPAT_SCTL_WITH_MPI_HPP
#define FERRY_COMPAT_SCTL_WITH_MPI_HPP

#include <algorithm>
#include <ferry/compat/sctl/convert.hpp>
#include <memory>
#include <stack>
#include <vector>

#ifndef FERRY_HAS_MPI
#error "SCTL_HAVE_MPI is defined, but Ferry was built with FERRY_MPI=OFF."
#endif

// Comm has no field for Ferry's handle, so it lies in the stack `req`, inside a State.
#define FERRY_SCTL_HANDLE ferry_shim::state(req).handle.get()

namespace SCTL_NAMESPACE {
namespace ferry_shim {

struct State {
  std::unique_ptr<ferry_comm, ::ferry::detail::ReleaseComm> handle;
  /// Finished requests, kept so that a message allocates nothing.
  std::vector<std::unique_ptr<Vector<MPI_Request>>> idle;
};

inline State& state(const std::stack<void*>& req) { return *static_cast<State*>(req.top()); }

/// The critical section has SCTL's name, so it also excludes code built with the original.
template <class Action>
void one_thread_at_a_time(Action action) {
#ifdef _OPENMP
#pragma omp critical(SCTL_COMM_DUP)
#endif
  action();
}

/// `count` elements of `From`, counted in elements of `To`.
template <class From, class To>
Long recount(Long count) {
  static_assert(std::is_trivially_copyable<From>::value, "Comm moves its data as bytes");
  const Long bytes = count * static_cast<Long>(sizeof(From));
  SCTL_ASSERT_MSG(bytes % static_cast<Long>(sizeof(To)) == 0,
                  "what is sent does not fill whole elements of the receiving type");
  return bytes / static_cast<Long>(sizeof(To));
}

template <class Send, class Receive>
void check_same_bytes(Long sent, Long received) {
  const bool same = recount<Send, Receive>(sent) == received;
  SCTL_ASSERT_MSG(same, "the send count and the receive count differ in bytes");
}

template <class T>
ferry_op op_of(Comm::CommOp op, std::true_type /*number*/) {
  return ::ferry::detail::builtin_op(op == Comm::CommOp::SUM   ? FERRY_SUM
                                     : op == Comm::CommOp::MIN ? FERRY_MIN
                                                               : FERRY_MAX);
}

template <class T>
ferry_op op_of(Comm::CommOp op, std::false_type /*number*/) {
  // By value, because a type's operators need not be const.
  static auto sum = [](T left, T right) -> T { return left + right; };
  static auto min = [](T left, T right) -> T { return left < right ? left : right; };
  static auto max = [](T left, T right) -> T { return left > right ? left : right; };
  return op == Comm::CommOp::SUM   ? ::ferry::detail::callback_op<T>(sum)
         : op == Comm::CommOp::MIN ? ::ferry::detail::callback_op<T>(min)
                                   : ::ferry::detail::callback_op<T>(max);
}

}  // namespace ferry_shim

inline void Comm::Init(const MPI_Comm mpi_comm) {
  ferry_comm* handle = nullptr;
  ferry_status status = FERRY_OK;
  ferry_shim::one_thread_at_a_time([&] {
    MPI_Comm duplicate = MPI_COMM_NULL;
    MPI_Comm_dup(mpi_comm, &duplicate);
    status = ferry_comm_wrap(FERRY_MPI_FAMILY, duplicate, FERRY_OWNED, &handle);
    if (status == FERRY_OK) {
      if (req.empty()) {
        req.push(new ferry_shim::State);
      }
      ferry_shim::state(req).handle.reset(handle);
      mpi_comm_ = duplicate;
    }
  });
  ferry_shim::check(status);
  mpi_rank_ = ferry_comm_rank(handle);
  mpi_size_ = ferry_comm_size(handle);
}

inline Comm::Comm() : Comm(MPI_COMM_SELF) {}

inline Comm::Comm(const Comm& c) : Comm(c.mpi_comm_) {}

inline Comm Comm::Self() { return {MPI_COMM_SELF}; }

inline Comm Comm::World() { return {MPI_COMM_WORLD}; }

inline Comm& Comm::operator=(const Comm& c) {
  if (this != &c) {
    Init(c.mpi_comm_);
  }
  return *this;
}

inline Comm::~Comm() {
  ferry_shim::one_thread_at_a_time([this] { delete &ferry_shim::state(req); });
}

inline Comm Comm::Split(Integer clr) const {
  ferry_comm* part = nullptr;
  ferry_status status = FERRY_OK;
  ferry_shim::one_thread_at_a_time([&] {
    status = ferry_comm_split(FERRY_SCTL_HANDLE, static_cast<int>(clr), mpi_rank_, &part);
  });
  ferry_shim::check(status);
  SCTL_ASSERT_MSG(part != nullptr, "Comm::Split needs a colour that is not negative");
  Comm result(ferry_comm_mpi(part));
  ferry_shim::one_thread_at_a_time([part] { ferry_comm_release(part); });
  return result;
}

inline Integer Comm::Rank() const { return mpi_rank_; }

inline Integer Comm::Size() const { return mpi_size_; }

inline Vector<MPI_Request>* Comm::NewReq() const {
  auto& idle = ferry_shim::state(req).idle;
  if (idle.empty()) {
    return new Vector<MPI_Request>;
  }
  Vector<MPI_Request>* requests = idle.back().release();
  idle.pop_back();
  return requests;
}

inline void Comm::DelReq(Vector<MPI_Request>* req_ptr) const {
  ferry_shim::state(req).idle.emplace_back(req_ptr);
}

template <class SType>
void* Comm::Isend(ConstIterator<SType> sbuf, Long scount, Integer dest, Integer tag) const {
#ifdef NDEBUG
  const bool synchronous = false;
#else
  const bool synchronous = true;
#endif
  if (scount == 0) {
    return nullptr;
  }
  std::unique_ptr<Vector<MPI_Request>> request(NewReq());
  request->ReInit(1);
  ferry_shim::check(ferry_plain_start_send(
      FERRY_SCTL_HANDLE, ferry_shim::address(sbuf, scount), scount, ferry_shim::type_of<SType>(),
      static_cast<int>(dest), static_cast<int>(tag), synchronous, &(*request)[0]));
  return request.release();
}

template <class RType>
void* Comm::Irecv(Iterator<RType> rbuf, Long rcount, Integer source, Integer tag) const {
  if (rcount == 0) {
    return nullptr;
  }
  std::unique_ptr<Vector<MPI_Request>> request(NewReq());
  request->ReInit(1);
  ferry_shim::check(ferry_plain_start_receive(
      FERRY_SCTL_HANDLE, ferry_shim::address(rbuf, rcount), rcount, ferry_shim::type_of<RType>(),
      static_cast<int>(source), static_cast<int>(tag), &(*request)[0]));
  return request.release();
}

template <class SType, class RType>
void* Comm::Ialltoallv_sparse(ConstIterator<SType> sbuf, ConstIterator<Long> scounts,
                              ConstIterator<Long> sdispls, Iterator<RType> rbuf,
                              ConstIterator<Long> rcounts, ConstIterator<Long> rdispls,
                              Integer tag) const {
  using ferry_shim::address;
  const Long* sends = address(scounts, Size());
  const Long* receives = address(rcounts, Size());
  const Long messages = 2 * Size() - std::count(sends, sends + Size(), 0) -
                        std::count(receives, receives + Size(), 0);
  if (messages == 0) {
    return nullptr;
  }
  std::unique_ptr<Vector<MPI_Request>> requests(NewReq());
  requests->ReInit(messages);
  ferry_shim::check(ferry_plain_start_all_to_all_v(
      FERRY_SCTL_HANDLE, address(sbuf, scounts, sdispls, Size()), sends, address(sdispls, Size()),
      ferry_shim::type_of<SType>(), address(rbuf, rcounts, rdispls, Size()), receives,
      address(rdispls, Size()), ferry_shim::type_of<RType>(), static_cast<int>(tag),
      &(*requests)[0], nullptr));
  return requests.release();
}

inline void Comm::Wait(void* req_ptr) const {
  if (req_ptr == nullptr) {
    return;
  }
  auto* requests = static_cast<Vector<MPI_Request>*>(req_ptr);
  const ferry_status status = ferry_wait_all(nullptr, &(*requests)[0], requests->Dim(), nullptr);
  DelReq(requests);
  ferry_shim::check(status);
}

inline void Comm::Barrier() const { ferry_shim::check(ferry_barrier(FERRY_SCTL_HANDLE)); }

template <class SType, class RType>
void Comm::Allgather(ConstIterator<SType> sbuf, Long scount, Iterator<RType> rbuf,
                     Long rcount) const {
  using ferry_shim::address;
  ferry_shim::check_same_bytes<SType, RType>(scount, rcount);
  ferry_shim::check(ferry_all_gather(FERRY_SCTL_HANDLE, address(sbuf, scount),
                                     address(rbuf, rcount * Size()), rcount,
                                     ferry_shim::type_of<RType>()));
}

template <class SType, class RType>
void Comm::Allgatherv(ConstIterator<SType> sbuf, Long scount, Iterator<RType> rbuf,
                      ConstIterator<Long> rcounts, ConstIterator<Long> rdispls) const {
  using ferry_shim::address;
  ferry_shim::check(ferry_all_gather_v(
      FERRY_SCTL_HANDLE, address(sbuf, scount), ferry_shim::recount<SType, RType>(scount),
      address(rbuf, rcounts, rdispls, Size()), address(rcounts, Size()), address(rdispls, Size()),
      ferry_shim::type_of<RType>()));
}

template <class SType, class RType>
void Comm::Alltoall(ConstIterator<SType> sbuf, Long scount, Iterator<RType> rbuf,
                    Long rcount) const {
  using ferry_shim::address;
  ferry_shim::check_same_bytes<SType, RType>(scount, rcount);
  ferry_shim::check(ferry_all_to_all(FERRY_SCTL_HANDLE, address(sbuf, scount * Size()),
                                     address(rbuf, rcount * Size()), rcount,
                                     ferry_shim::type_of<RType>()));
}

template <class Type>
void Comm::Alltoallv(ConstIterator<Type> sbuf, ConstIterator<Long> scounts,
                     ConstIterator<Long> sdispls, Iterator<Type> rbuf, ConstIterator<Long> rcounts,
                     ConstIterator<Long> rdispls) const {
  using ferry_shim::address;
  ferry_shim::check(ferry_all_to_all_v(
      FERRY_SCTL_HANDLE, address(sbuf, scounts, sdispls, Size()), address(scounts, Size()),
      address(sdispls, Size()), address(rbuf, rcounts, rdispls, Size()), address(rcounts, Size()),
      address(rdispls, Size()), ferry_shim::type_of<Type>()));
}

template <class Type>
void Comm::Allreduce(ConstIterator<Type> sbuf, Iterator<Type> rbuf, Long count, CommOp op) const {
  using ferry_shim::address;
  if (count != 0) {
    ferry_shim::check(ferry_all_reduce(FERRY_SCTL_HANDLE, address(sbuf, count),
                                       address(rbuf, count), count, ferry_shim::type_of<Type>(),
                                       ferry_shim::op_of<Type>(op, ferry_shim::IsNumber<Type>())));
  }
}

template <class Type>
void Comm::Scan(ConstIterator<Type> sbuf, Iterator<Type> rbuf, int count, CommOp op) const {
  using ferry_shim::address;
  if (count != 0) {
    ferry_shim::check(ferry_scan(FERRY_SCTL_HANDLE, address(sbuf, count), address(rbuf, count),
                                 count, ferry_shim::type_of<Type>(),
                                 ferry_shim::op_of<Type>(op, ferry_shim::IsNumber<Type>())));
  }
}

}  // namespace SCTL_NAMESPACE

#endif
