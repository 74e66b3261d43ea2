// A communicator for one test, so that no test sees what another left behind.
#ifndef FERRY_TESTS_MODEL_COMM_HPP
#define FERRY_TESTS_MODEL_COMM_HPP

#include <ferry.h>

#include <cstdint>
#include <cstdlib>
#include <ferry/detail/convert.hpp>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace model {

inline void require(ferry_status status) {
  if (status != FERRY_OK) {
    throw std::runtime_error(ferry_last_error());
  }
}

inline bool lane_is_on() {
  const char* setting = std::getenv("FERRY_LANE");
  return setting == nullptr || std::string(setting) != "off";
}

class Comm {
 public:
  explicit Comm(ferry_comm* owned) : handle_(owned) {}

  static Comm world(std::uint32_t options = 0) {
    ferry_comm* handle = nullptr;
    require(ferry_comm_world(options, &handle));
    return Comm(handle);
  }

  /// A duplicate of the world that is set up.
  static Comm fresh(std::uint32_t options = FERRY_PRIVATE) {
    ferry_comm* handle = nullptr;
    require(ferry_comm_duplicate(world(options), &handle));
    Comm comm(handle);
    require(ferry_comm_set_up(comm));
    return comm;
  }

  /// A duplicate of the world that is not set up, as BELFEM starts with. It lends tag 40.
  static Comm with_lent_tags(std::uint32_t options = 0) {
    ferry_comm* handle = nullptr;
    require(ferry_comm_duplicate(world(options), &handle));
    Comm comm(handle);
    require(ferry_comm_lend_tags(comm, std::vector<int>(comm.size(), 40).data()));
    return comm;
  }

#if defined(FERRY_HAS_MPI)
  static Comm wrap(MPI_Comm raw, std::uint32_t options = 0) {
    ferry_comm* handle = nullptr;
    require(ferry_comm_wrap(FERRY_MPI_FAMILY, raw, options, &handle));
    return Comm(handle);
  }
#endif

  // NOLINTNEXTLINE(google-explicit-constructor): it stands for the handle in every call.
  operator const ferry_comm*() const { return handle_.get(); }

  [[nodiscard]] int rank() const { return ferry_comm_rank(*this); }
  [[nodiscard]] int size() const { return ferry_comm_size(*this); }
  [[nodiscard]] int last() const { return size() - 1; }
  [[nodiscard]] int next() const { return (rank() + 1) % size(); }
  [[nodiscard]] int previous() const { return (rank() + last()) % size(); }

  [[nodiscard]] ferry_lane_info lane() const {
    ferry_lane_info info{};
    require(ferry_comm_lane(*this, &info));
    return info;
  }

 private:
  std::unique_ptr<ferry_comm, ferry::detail::ReleaseComm> handle_;
};

template <class T>
ferry_status send_value(const ferry_comm* comm, const T& value, int to) {
  const ferry_view view = ferry::detail::scalar_view(&value);
  return ferry_send(comm, &view, to);
}

template <class T>
ferry_status receive_value(const ferry_comm* comm, T& value, int from) {
  ferry_view view = ferry::detail::scalar_view(&value);
  return ferry_receive(comm, &view, nullptr, from);
}

template <class Items>
ferry_status send_items(const ferry_comm* comm, const Items& items, int to) {
  const ferry_view view = ferry::detail::sequence_view(items.data(), items.size());
  return ferry_send(comm, &view, to);
}

template <class Items>
ferry_status receive_items(const ferry_comm* comm, Items& items, int from) {
  ferry_view view = ferry::detail::sequence_view(items.data(), items.size());
  return ferry_receive(comm, &view, nullptr, from);
}

template <class T>
ferry_status all_reduce_value(const ferry_comm* comm, T& value, std::uint32_t op = FERRY_SUM) {
  return ferry_all_reduce(comm, &value, &value, 1, ferry::detail::type_of<T>(),
                          ferry::detail::builtin_op(op));
}

}  // namespace model

#endif
