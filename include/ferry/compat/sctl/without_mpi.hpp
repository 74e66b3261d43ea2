// Part of <ferry/compat/sctl.hpp>: the one rank of a build without SCTL_HAVE_MPI.
#ifndef FERRY_COMPAT_SCTL_WITHOUT_MPI_HPP
#define FERRY_COMPAT_SCTL_WITHOUT_MPI_HPP

#include <cstring>
#include <ferry/compat/sctl/convert.hpp>
#include <map>
#include <utility>

// Ferry itself may have MPI, which this program never starts. No handle means this process alone.
#define FERRY_SCTL_HANDLE nullptr

namespace SCTL_NAMESPACE {
namespace ferry_shim {

template <class From, class To>
void copy(ConstIterator<From> from, Long count, Iterator<To> to, Long room) {
  const Long bytes = count * type_of<From>().size;
  SCTL_ASSERT_MSG(bytes <= room * type_of<To>().size,
                  "more is sent than the receiver has room for");
  if (count > 0) {
    std::memmove(static_cast<void*>(address(to, room)), address(from, count),
                 static_cast<std::size_t>(bytes));
  }
}

/// A buffer that waits for its partner is two entries under its tag: its start and its end.
template <class Bytes>
void leave(std::multimap<Integer, Bytes>& waiting, Integer tag, Bytes start, Long bytes) {
  waiting.emplace(tag, start);
  waiting.emplace(tag, start + bytes);
}

/// Removes the oldest buffer under `tag`, and returns its start and its length.
template <class Bytes>
std::pair<Bytes, Long> take(std::multimap<Integer, Bytes>& waiting, Integer tag) {
  auto entry = waiting.lower_bound(tag);
  const Bytes start = entry->second;
  entry = waiting.erase(entry);
  const Long bytes = entry->second - start;
  waiting.erase(entry);
  return {start, bytes};
}

}  // namespace ferry_shim

inline Comm::Comm() = default;

// Waiting messages stay with the Comm that they were posted on.
inline Comm::Comm(const Comm& /*c*/) : Comm() {}

inline Comm& Comm::operator=(const Comm& /*c*/) { return *this; }

inline Comm::~Comm() = default;

inline Comm Comm::Self() { return {}; }

inline Comm Comm::World() { return {}; }

inline Comm Comm::Split(Integer /*clr*/) const { return {}; }

inline Integer Comm::Rank() const { return 0; }

inline Integer Comm::Size() const { return 1; }

inline void Comm::Barrier() const {}

inline void Comm::Wait(void* /*req_ptr*/) const {}

template <class SType>
void* Comm::Isend(ConstIterator<SType> sbuf, Long scount, Integer /*dest*/, Integer tag) const {
  if (scount == 0) {
    return nullptr;
  }
  if (recv_req.count(tag) == 0) {
    const Long bytes = scount * ferry_shim::type_of<SType>().size;
    ferry_shim::leave(send_req, tag, ConstIterator<char>(sbuf), bytes);
  } else {
    const auto room = ferry_shim::take(recv_req, tag);
    ferry_shim::copy<SType, char>(sbuf, scount, room.first, room.second);
  }
  return nullptr;
}

template <class RType>
void* Comm::Irecv(Iterator<RType> rbuf, Long rcount, Integer /*source*/, Integer tag) const {
  if (rcount == 0) {
    return nullptr;
  }
  if (send_req.count(tag) == 0) {
    const Long bytes = rcount * ferry_shim::type_of<RType>().size;
    ferry_shim::leave(recv_req, tag, Iterator<char>(rbuf), bytes);
  } else {
    const auto message = ferry_shim::take(send_req, tag);
    ferry_shim::copy<char, RType>(message.first, message.second, rbuf, rcount);
  }
  return nullptr;
}

template <class SType, class RType>
void* Comm::Ialltoallv_sparse(ConstIterator<SType> sbuf, ConstIterator<Long> scounts,
                              ConstIterator<Long> sdispls, Iterator<RType> rbuf,
                              ConstIterator<Long> rcounts, ConstIterator<Long> rdispls,
                              Integer /*tag*/) const {
  ferry_shim::copy<SType, RType>(sbuf + sdispls[0], scounts[0], rbuf + rdispls[0], rcounts[0]);
  return nullptr;
}

template <class SType, class RType>
void Comm::Allgather(ConstIterator<SType> sbuf, Long scount, Iterator<RType> rbuf,
                     Long rcount) const {
  ferry_shim::copy<SType, RType>(sbuf, scount, rbuf, rcount);
}

template <class SType, class RType>
void Comm::Allgatherv(ConstIterator<SType> sbuf, Long scount, Iterator<RType> rbuf,
                      ConstIterator<Long> rcounts, ConstIterator<Long> rdispls) const {
  ferry_shim::copy<SType, RType>(sbuf, scount, rbuf + rdispls[0], rcounts[0]);
}

template <class SType, class RType>
void Comm::Alltoall(ConstIterator<SType> sbuf, Long scount, Iterator<RType> rbuf,
                    Long rcount) const {
  ferry_shim::copy<SType, RType>(sbuf, scount, rbuf, rcount);
}

template <class Type>
void Comm::Alltoallv(ConstIterator<Type> sbuf, ConstIterator<Long> scounts,
                     ConstIterator<Long> sdispls, Iterator<Type> rbuf, ConstIterator<Long> rcounts,
                     ConstIterator<Long> rdispls) const {
  Ialltoallv_sparse<Type, Type>(sbuf, scounts, sdispls, rbuf, rcounts, rdispls);
}

template <class Type>
void Comm::Allreduce(ConstIterator<Type> sbuf, Iterator<Type> rbuf, Long count,
                     CommOp /*op*/) const {
  ferry_shim::copy<Type, Type>(sbuf, count, rbuf, count);
}

template <class Type>
void Comm::Scan(ConstIterator<Type> sbuf, Iterator<Type> rbuf, int count, CommOp /*op*/) const {
  ferry_shim::copy<Type, Type>(sbuf, count, rbuf, count);
}

}  // namespace SCTL_NAMESPACE

#endif
