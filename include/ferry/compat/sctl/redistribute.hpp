// Part of <ferry/compat/sctl.hpp>: partitions, sorts and scatters, with or without MPI.
#ifndef FERRY_COMPAT_SCTL_REDISTRIBUTE_HPP
#define FERRY_COMPAT_SCTL_REDISTRIBUTE_HPP

#include <ferry/compat/sctl/convert.hpp>

#ifdef SCTL_HAVE_MPI
#include <ferry/compat/sctl/with_mpi.hpp>
#else
#include <ferry/compat/sctl/without_mpi.hpp>
#endif

namespace SCTL_NAMESPACE {
namespace ferry_shim {

/// Calls `operation(comm, input, count, type, arguments..., sink, threads)` and makes its output
/// the content of `output`. That keeps its allocation only if `reuse` says that no input lies in
/// it.
template <class Operation, class In, class Out, class... Arguments>
void redistribute(Operation operation, const ferry_comm* comm, const Vector<In>& input,
                  Vector<Out>& output, bool reuse, Arguments... arguments) {
  Vector<Out> fresh;
  const ferry_sink sink = sink_into(reuse ? output : fresh);
  const ferry_threads lent = threads();
  check(operation(comm, address(input), input.Dim(), type_of<In>(), arguments..., &sink, &lent));
  if (!reuse) {
    output.Swap(fresh);
  }
}

template <class Operation, class T, class... Arguments>
void replace(Operation operation, const ferry_comm* comm, Vector<T>& items,
             Arguments... arguments) {
  redistribute(operation, comm, items, items, false, arguments...);
}

}  // namespace ferry_shim

template <class Type>
void Comm::PartitionW(Vector<Type>& nodeList, const Vector<Long>* wts_) const {
  if (Size() == 1) {
    return;
  }
  SCTL_ASSERT_MSG(wts_ == nullptr || wts_->Dim() >= nodeList.Dim(),
                  "Comm::PartitionW has fewer weights than elements");
  const Long* weights = wts_ == nullptr ? nullptr : ferry_shim::address(*wts_);
  ferry_shim::replace(ferry_partition_by_weight, FERRY_SCTL_HANDLE, nodeList, weights);
}

template <class Type>
void Comm::PartitionN(Vector<Type>& v, Long N) const {
  if (Size() > 1) {
    ferry_shim::replace(ferry_partition_by_count, FERRY_SCTL_HANDLE, v, N);
  }
}

template <class Type>
void Comm::PartitionS(Vector<Type>& nodeList, const Type& splitter) const {
  if (Size() > 1) {
    ferry_shim::replace(ferry_partition_by_splitter, FERRY_SCTL_HANDLE, nodeList,
                        ferry_shim::order_of<Type>(), std::addressof(splitter));
  }
}

template <class Type>
void Comm::HyperQuickSort(const Vector<Type>& arr_, Vector<Type>& SortedElem) const {
  ferry_shim::redistribute(ferry_sort, FERRY_SCTL_HANDLE, arr_, SortedElem,
                           !ferry_shim::overlap(arr_, SortedElem), ferry_shim::order_of<Type>());
}

template <class Type>
void Comm::SortScatterIndex(const Vector<Type>& key, Vector<Long>& scatter_index,
                            const Type* split_key_) const {
  ferry_shim::redistribute(ferry_sort_index, FERRY_SCTL_HANDLE, key, scatter_index,
                           !ferry_shim::overlap(key, scatter_index), ferry_shim::order_of<Type>(),
                           split_key_);
}

template <class Type>
void Comm::ScatterForward(Vector<Type>& data_, const Vector<Long>& scatter_index) const {
  ferry_shim::replace(ferry_scatter_forward, FERRY_SCTL_HANDLE, data_,
                      ferry_shim::address(scatter_index), scatter_index.Dim());
}

template <class Type>
void Comm::ScatterReverse(Vector<Type>& data_, const Vector<Long>& scatter_index_,
                          Long loc_size_) const {
  ferry_shim::replace(ferry_scatter_reverse, FERRY_SCTL_HANDLE, data_,
                      ferry_shim::address(scatter_index_), scatter_index_.Dim(), loc_size_);
}

}  // namespace SCTL_NAMESPACE

#undef FERRY_SCTL_HANDLE

#endif
