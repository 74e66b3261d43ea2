// A stand-in for the declaration of SCTL's Comm, with and without MPI.
#pragma once

#ifdef SCTL_HAVE_MPI
#include <mpi.h>
#endif

#include <map>
#include <sctl/common.hpp>
#include <stack>

namespace sctl {

template <class T>
class Vector;

class Comm {
  template <class T>
  using In = ConstIterator<T>;
  template <class T>
  using Out = Iterator<T>;

 public:
  enum class CommOp { SUM, MIN, MAX };

  Comm();
  Comm(const Comm& c);
  Comm& operator=(const Comm& c);
  ~Comm();
#ifdef SCTL_HAVE_MPI
  Comm(const MPI_Comm comm) { Init(comm); }
  MPI_Comm GetMPI_Comm() { return mpi_comm_; }
#endif
  static Comm Self();
  static Comm World();
  Comm Split(Integer clr) const;
  Integer Rank() const;
  Integer Size() const;
  void Barrier() const;
  void Wait(void* req_ptr) const;

  template <class S>
  void* Isend(In<S> sbuf, Long scount, Integer dest, Integer tag = 0) const;
  template <class R>
  void* Irecv(Out<R> rbuf, Long rcount, Integer source, Integer tag = 0) const;
  template <class S, class R>
  void Allgather(In<S> sbuf, Long scount, Out<R> rbuf, Long rcount) const;
  template <class S, class R>
  void Allgatherv(In<S> sbuf, Long scount, Out<R> rbuf, In<Long> rcounts, In<Long> rdispls) const;
  template <class S, class R>
  void Alltoall(In<S> sbuf, Long scount, Out<R> rbuf, Long rcount) const;
  template <class S, class R>
  void* Ialltoallv_sparse(In<S> sbuf, In<Long> scounts, In<Long> sdispls, Out<R> rbuf,
                          In<Long> rcounts, In<Long> rdispls, Integer tag = 0) const;
  template <class T>
  void Alltoallv(In<T> sbuf, In<Long> scounts, In<Long> sdispls, Out<T> rbuf, In<Long> rcounts,
                 In<Long> rdispls) const;
  template <class T>
  void Allreduce(In<T> sbuf, Out<T> rbuf, Long count, CommOp op) const;
  template <class T>
  void Scan(In<T> sbuf, Out<T> rbuf, int count, CommOp op) const;
  template <class T>
  void PartitionW(Vector<T>& nodeList, const Vector<Long>* wts_ = nullptr) const;
  template <class T>
  void PartitionN(Vector<T>& v, Long N) const;
  template <class T>
  void PartitionS(Vector<T>& nodeList, const T& splitter) const;
  template <class T>
  void HyperQuickSort(const Vector<T>& arr_, Vector<T>& SortedElem) const;
  template <class T>
  void SortScatterIndex(const Vector<T>& key, Vector<Long>& scatter_index,
                        const T* split_key_ = nullptr) const;
  template <class T>
  void ScatterForward(Vector<T>& data_, const Vector<Long>& scatter_index) const;
  template <class T>
  void ScatterReverse(Vector<T>& data_, const Vector<Long>& scatter_index_,
                      Long loc_size_ = 0) const;

 private:
#ifdef SCTL_HAVE_MPI
  void Init(MPI_Comm mpi_comm);
  Vector<MPI_Request>* NewReq() const;
  void DelReq(Vector<MPI_Request>* req_ptr) const;

  mutable std::stack<void*> req;
  int mpi_rank_;
  int mpi_size_;
  MPI_Comm mpi_comm_;
#else
  mutable std::multimap<Integer, ConstIterator<char> > send_req;
  mutable std::multimap<Integer, Iterator<char> > recv_req;
#endif
};

}  // namespace sctl

#include <sctl/comm.txx>
