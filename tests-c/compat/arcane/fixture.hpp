// An adapter with what surrounds it in Arcane. Compiles against the stand-in and real arccore.
#ifndef FERRY_TESTS_ARCANE_FIXTURE_HPP
#define FERRY_TESTS_ARCANE_FIXTURE_HPP

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <iostream>
#include <numeric>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "arccore/base/FatalErrorException.h"
#include "arccore/base/NotImplementedException.h"
#include "arccore/base/TimeoutException.h"
#include "arccore/collections/Array.h"
#include "arccore/message_passing/Stat.h"
#include "arccore/message_passing/internal/SubRequestCompletionInfo.h"
#include "arccore/message_passing_mpi/StandaloneMpiMessagePassingMng.h"
#include "arccore/message_passing_mpi/internal/IMpiProfiling.h"
#include "arccore/message_passing_mpi/internal/MpiAdapter.h"
#include "arccore/message_passing_mpi/internal/MpiLock.h"
#include "arccore/message_passing_mpi/internal/MpiMachineShMemWinBaseInternalCreator.h"
#include "arccore/trace/ITraceMng.h"
#include "profiled_calls.hpp"
#include "support/world.hpp"

namespace fixture {

using namespace Arcane;
using namespace Arcane::MessagePassing;
using namespace Arcane::MessagePassing::Mpi;
using Ints = std::vector<int>;

inline void append_word(std::string& words, const std::string& word) {
  words += (words.empty() ? "" : " ") + word;
}

/// Keeps every entry as `name:size`.
struct StatLog : Stat {
  void add(const String& name, double seconds, Int64 size) override {
    EXPECT_GE(seconds, 0);
    if (enabled) {
      append_word(entries, name.localstr() + (":" + std::to_string(size)));
    }
  }
  void enable(bool on) override { enabled = on; }
  std::string take() { return std::exchange(entries, ""); }

  std::string entries;
  bool enabled = true;
};

/// Makes each call itself, as a user's profiler must, and keeps its name.
struct Profiler : IMpiProfiling {
#define LOG_AND_CALL(name, function, parameters, arguments) \
  void name parameters override {                           \
    append_word(calls, #name);                              \
    function arguments;                                     \
  }
  PROFILED_CALLS(LOG_AND_CALL)
#undef LOG_AND_CALL

  std::string calls;
};

/// Collects what Arcane writes to the standard streams.
class Log {
 public:
  Log() : out_(std::cout.rdbuf(text_.rdbuf())), err_(std::cerr.rdbuf(text_.rdbuf())) {}
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() {
    std::cout.rdbuf(out_);
    std::cerr.rdbuf(err_);
  }
  bool has(const std::string& part) const { return text_.str().find(part) != std::string::npos; }

 private:
  std::ostringstream text_;
  std::streambuf* out_;
  std::streambuf* err_;
};

using Continuation = std::function<Request(int source, int tag)>;

inline Request followed_by(Request request, Continuation next) {
  struct SubRequest : ISubRequest {
    explicit SubRequest(Continuation function) : next(std::move(function)) {}
    Request executeOnCompletion(const SubRequestCompletionInfo& info) override {
      return next(info.sourceRank().value(), info.sourceTag().value());
    }
    Continuation next;
  };
  request.setSubRequest(makeRef<ISubRequest>(new SubRequest(std::move(next))));
  return request;
}

template <class T, std::size_t N>
ArrayView<T> view(std::array<T, N>& items) {
  return ArrayView<T>(N, items.data());
}

inline Ints counting(int count, int first) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline PointToPointMessageInfo wanted(int rank, int tag, eBlockingType blocking = Blocking) {
  return {MessageRank(rank), MessageTag(tag), blocking};
}

/// Requests are checked and faults are fatal, so every test also shows that none is leaked.
class AdapterTest : public testing::Test {
 public:
  void SetUp() override {
    arccoreSetCheck(true);
    adapter = make();
  }
  void TearDown() override {
    MPI_Barrier(MPI_COMM_WORLD);
    adapter->destroy();
  }

  MpiAdapter* make(MPI_Comm comm = MPI_COMM_WORLD, MpiLock* with_lock = nullptr,
                   IMpiProfiling* owned_profiler = nullptr) {
    return new MpiAdapter(trace_manager.get(), &stat, comm, with_lock, owned_profiler);
  }

  void replace(MpiAdapter* fresh) { std::exchange(adapter, fresh)->destroy(); }

  void wait(Request request) const { adapter->waitAllRequests(ArrayView<Request>(1, &request)); }

  Request send(const int& value, int to, int tag, bool blocking = true) const {
    return adapter->directSend(&value, 1, to, sizeof value, MPI_INT, tag, blocking);
  }
  Request receive(int& value, int from, int tag, bool blocking = false) const {
    return adapter->directRecv(&value, 1, from, sizeof value, MPI_INT, tag, blocking);
  }

  const int rank = support::world_rank();
  const int size = support::world_size();
  const int next = (rank + 1) % size;
  const int previous = (rank + size - 1) % size;
  const int last = size - 1;
  Ref<ITraceMng> trace_manager = makeRef(arccoreCreateDefaultTraceMng());
  StatLog stat;
  MpiLock lock;
  Profiler profiler;
  MpiAdapter* adapter = nullptr;
};

}  // namespace fixture

#endif
