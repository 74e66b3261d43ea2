// BELFEM's commtools.cpp on Ferry: what belfem.hpp only declares. Include it in one source file.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <ferry/compat/belfem.hpp>
#include <memory>
#include <vector>

// NOLINTBEGIN(misc-definitions-in-headers): this is the body of a source file
namespace belfem {

proc_t comm_size() { return gComm.size(); }

proc_t comm_rank() { return gComm.rank(); }

int comm_tag(proc_t source, proc_t target) {
  if (gComm.max_tag() == 0) {
    return 0;
  }
  const std::int64_t higher = std::max(source, target);
  return static_cast<int>(2 * (higher * gComm.size() + std::min(source, target)) % gComm.max_tag());
}

namespace on_ferry {

constexpr index_t chunks_in(index_t length) {
  return length / gMaxCommChunkLength + (length % gMaxCommChunkLength != 0 ? 1 : 0);
}

}  // namespace on_ferry

Cell<int> comm_split(index_t length) {
  Cell<int> chunks(on_ferry::chunks_in(length), gMaxCommChunkLength);
  if (const auto rest = static_cast<int>(length % gMaxCommChunkLength); rest != 0) {
    chunks(chunks.size() - 1) = rest;
  }
  return chunks;
}

index_t comm_splitcount(const Vector<index_t>& lengths, proc_t root) {
  index_t total = 0;
  for (proc_t rank = 0; rank < static_cast<proc_t>(lengths.length()); ++rank) {
    total += rank == root ? 0 : on_ferry::chunks_in(lengths(rank));
  }
  return total;
}

index_t comm_splitcount(index_t length) {
  return on_ferry::chunks_in(length) * static_cast<index_t>(comm_size() - 1);
}

void send(const string& text, proc_t target) { on_ferry::send_container(text, target); }

#ifdef BELFEM_MPI

namespace on_ferry {

/// BELFEM has no start-up hook, so this must not communicate: it lends Ferry the pairs' own tags.
static void connect(World& world) {
  ferry_comm* comm = nullptr;
  check(ferry_comm_wrap(FERRY_MPI_FAMILY, gComm.world(), FERRY_SERIAL_CALLS | FERRY_ZERO_IS_EMPTY,
                        &comm));
  std::unique_ptr<ferry_comm, ferry::detail::ReleaseComm> owner(comm);

  std::vector<int> tags(static_cast<std::size_t>(ferry_comm_size(comm)));
  proc_t peer = 0;
  std::generate(tags.begin(), tags.end(), [&] { return comm_tag(gComm.rank(), peer++); });
  check(ferry_comm_lend_tags(comm, tags.data()));

  world.views.resize(tags.size());
  world.offsets.resize(tags.size() + 1);
  ferry_comm_release(std::exchange(world.comm, owner.release()));
  world.mpi = gComm.world();
}

World& world() {
  // Never destroyed, so that the destructor of a global may still communicate.
  static World& world = *new World;
  BELFEM_ERROR(gComm.size() != gNoOwner, "%s",
               "Communication needs gComm: call it after init() and before finalize()");
  if (world.mpi != gComm.world()) {
    connect(world);
  }
  return world;
}

void raise_last_error() { BELFEM_ERROR(false, "%s", ferry_last_error()); }

}  // namespace on_ferry

void comm_check(int code) {
  if (code != MPI_SUCCESS) {
    std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    BELFEM_ERROR(false, "%s", text.data());
  }
}

void comm_barrier() { on_ferry::check(ferry_barrier(on_ferry::world().comm)); }

[[noreturn]] void comm_abort(int code) {
  ferry_abort(code);
  std::abort();
}

void comm_drain_check([[maybe_unused]] const char* label) {
#if BELFEM_ASSERTIONS_ACTIVE
  BELFEM_ERROR(label != nullptr, "%s", "comm_drain_check: the label is a null pointer");
  if (gComm.size() < 2 || gComm.size() == gNoOwner) {
    return;
  }
  int source = -1;
  ferry_view first{};
  const ferry_status status = ferry_check_drained(on_ferry::world().comm, &source, &first);
  if (status != FERRY_ERR_UNRECEIVED) {
    on_ferry::check(status);
  } else if (source < 0) {
    BELFEM_ERROR(
        false, "comm_drain_check( %s ): an unreceived message was detected on another rank", label);
  } else {
    BELFEM_ERROR(false, "comm_drain_check( %s ): source %d -> rank %d, size/scalar tag %d: %s",
                 label, source, gComm.rank(), comm_tag(source, gComm.rank()), ferry_last_error());
  }
#endif
}

void receive(string& text, proc_t source) {
  if (on_ferry::is_self(source)) {
    text.clear();
  } else {
    on_ferry::receive_sequence(text, source);
  }
}

void broadcast(Cell<string>& texts, proc_t root) {
  std::vector<ferry_part> parts;
  if (on_ferry::is_self(root)) {
    parts.reserve(texts.size());
    for (const string& text : texts.vector_data()) {
      parts.push_back(ferry::detail::part_of(text.data(), text.size()));
    }
  }
  auto place = [&](ferry_part* arriving, std::size_t count) {
    texts.set_size(count, {});
    for (std::size_t i = 0; i < count; ++i) {
      on_ferry::resize(texts(i), static_cast<std::size_t>(arriving[i].count));
      arriving[i].data = texts(i).data();
    }
  };
  const ferry_parts_sink sink = ferry::detail::parts_sink_of(place);
  on_ferry::check(ferry_broadcast_list(on_ferry::world().comm, parts.data(),
                                       ferry::detail::count_of(parts.size()), &sink,
                                       ferry::detail::type_of<char>(), root));
}

#else

void comm_check(int /*code*/) {}

void comm_barrier() {}

[[noreturn]] void comm_abort(int /*code*/) { std::abort(); }

void comm_drain_check(const char* /*label*/) {}

void receive(string& text, proc_t /*source*/) { text.clear(); }

void broadcast(Cell<string>& /*texts*/, proc_t /*root*/) {}

#endif

}  // namespace belfem
// NOLINTEND(misc-definitions-in-headers)
