// Runs GoogleTest on every rank. Rank 0 shows the progress, and each rank names its own failures.
#include <ferry/detail/mpi.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace {

class FailurePrinter : public testing::EmptyTestEventListener {
 public:
  explicit FailurePrinter(int rank) : rank_(rank) {}

  void OnTestStart(const testing::TestInfo& test) override {
    test_ = std::string(test.test_suite_name()) + "." + test.name();
  }

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) {
      const char* file = result.file_name() != nullptr ? result.file_name() : "unknown file";
      std::fprintf(stderr, "[ rank %d ] %s\n%s:%d: %s\n", rank_, test_.c_str(), file,
                   result.line_number(), result.message());
    }
  }

 private:
  int rank_;
  std::string test_;
};

int run_tests(int rank) {
  testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  if (rank != 0) {
    delete tests.listeners().Release(tests.listeners().default_result_printer());
  }
  tests.listeners().Append(new FailurePrinter(rank));

  if (RUN_ALL_TESTS() != 0) {
    std::fprintf(stderr, "FAILED on rank %d\n", rank);
    return 1;
  }
  if (tests.test_to_run_count() == 0) {
    std::fprintf(stderr, "FAILED: no test matches the filter\n");
    return 1;
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
#if defined(FERRY_HAS_MPI)
  const bool threads = std::count(argv, argv + argc, std::string("--thread-multiple")) > 0;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int status = run_tests(rank);
  MPI_Finalize();
  return status;
#else
  return run_tests(0);
#endif
}
