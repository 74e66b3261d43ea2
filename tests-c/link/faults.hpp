// Makes system calls fail for Ferry, by standing in for them in the test program. MPI's own calls
// pass through.
#ifndef FERRY_TESTS_LINK_FAULTS_HPP
#define FERRY_TESTS_LINK_FAULTS_HPP

namespace faults {

enum class Fault {
  kNone,
  kCopiesDenied,
  kWritesDenied,
  kCopiesShort,
  kCopiesFailHalfway,
  kKilledHalfway,
  kNoMemfd,
  kNoSpace,
};

/// The fault lasts as long as this object.
class Injected {
 public:
  explicit Injected(Fault fault);
  Injected(const Injected&) = delete;
  Injected& operator=(const Injected&) = delete;
  ~Injected();
};

/// How many of Ferry's calls the latest fault has met.
int hits();

}  // namespace faults

#endif
