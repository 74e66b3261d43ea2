// The optional guard that starts and ends MPI.
#ifndef FERRY_ENVIRONMENT_HPP
#define FERRY_ENVIRONMENT_HPP

#include <ferry.h>

#include <exception>
#include <ferry/error.hpp>

namespace ferry {

/// Starts MPI unless it is running, and ends it if this object started it. Collective.
/// Other threads may run, but only this one may communicate (`MPI_THREAD_FUNNELED`).
class Environment {
 public:
  Environment() : started_(start(nullptr, nullptr)) {}
  Environment(int& argc, char**& argv) : started_(start(&argc, &argv)) {}
  Environment(const Environment&) = delete;
  Environment(Environment&&) = delete;
  Environment& operator=(const Environment&) = delete;
  Environment& operator=(Environment&&) = delete;

  /// Leaves MPI running if an exception is passing. `MPI_Finalize` would wait for ranks that wait
  /// for this one, whereas an exit without it makes the launcher end the job.
  ~Environment() {
    if (started_ && std::uncaught_exceptions() == exceptions_at_start_) {
      finish();
    }
  }

 private:
#if defined(FERRY_HAS_MPI)
  static bool has_ended() {
    int ended = 0;
    MPI_Finalized(&ended);
    return ended != 0;
  }

  static bool start(int* argc, char*** argv) {
    if (has_ended()) {
      throw Error(FERRY_ERR_STATE, "MPI has ended, and cannot start a second time");
    }
    int running = 0;
    MPI_Initialized(&running);
    int provided = 0;
    if (running == 0 &&
        MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS) {
      throw Error(FERRY_ERR_MPI, "MPI_Init_thread failed");
    }
    return running == 0;
  }

  static void finish() {
    if (!has_ended()) {
      MPI_Finalize();
    }
  }
#else
  static bool start(int* /*argc*/, char*** /*argv*/) { return false; }
  static void finish() {}
#endif

  bool started_;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace ferry

#endif
