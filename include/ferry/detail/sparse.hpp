// Sparse exchange between maps from a rank to its message.
#ifndef FERRY_DETAIL_SPARSE_HPP
#define FERRY_DETAIL_SPARSE_HPP

#include <ferry.h>

#include <cstddef>
#include <ferry/detail/access.hpp>
#include <ferry/detail/blocks.hpp>
#include <ferry/detail/few.hpp>
#include <ferry/detail/packing.hpp>
#include <map>
#include <utility>
#include <vector>

namespace ferry::detail {

template <class Outgoing>
using MessageOf = Bare<decltype(std::declval<const Outgoing&>().begin()->second)>;

/// Drops what an earlier exchange left in `incoming`.
template <class Out>
void keep_only(std::map<int, Out>& incoming, Span<int> sources) {
  if (incoming.size() != sources.size()) {
    std::map<int, Out> kept;
    for (const int source : sources) {
      kept.insert(incoming.extract(source));
    }
    incoming.swap(kept);
  }
}

template <class Outgoing, class Out>
void sparse_exchange(const ferry_comm* comm, const Outgoing& outgoing,
                     std::map<int, Out>& incoming) {
  using X = MessageOf<Outgoing>;
  if constexpr (!is_supported<X>()) {
    refuse_type<X>();
  } else if constexpr (!arrives_as<X, Out>()) {
    refuse_result<Out>();
  } else if constexpr (is_flat<X>) {
    require_distinct(&outgoing, &incoming);
    Few<ferry_message> messages;
    for (const auto& [to, x] : outgoing) {
      messages.push_back({to, items_of(x).data(), count_of(items_of(x).size())});
    }
    Few<int> sources;
    auto place_it = [&](int source, ferry_view& view) {
      view.data = resized(incoming[source], static_cast<std::size_t>(view.rows)).data();
      sources.push_back(source);
    };
    const ferry_sink sink = sink_of(place_it);
    check(ferry_sparse_exchange(comm, messages.data(), count_of(messages.size()), &sink,
                                type_of<Element<X>>()));
    keep_only(incoming, Span(sources));
  } else {
    std::vector<std::pair<int, Packed>> sent;
    sent.reserve(outgoing.size());
    for (const auto& [to, x] : outgoing) {
      sent.emplace_back(to, pack(x));
    }
    std::map<int, Packed> received;
    detail::sparse_exchange(comm, sent, received);
    incoming.clear();
    for (const auto& [source, packed] : received) {
      unpack(packed, incoming[source]);
    }
  }
}

}  // namespace ferry::detail

#endif
