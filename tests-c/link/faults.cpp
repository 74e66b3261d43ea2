#include "faults.hpp"

#include <dlfcn.h>
#include <sys/types.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

// The system headers that declare these functions stay out: their signatures vary by version.
namespace faults {
namespace {

Fault current = Fault::kNone;
int hit_count = 0;

struct Piece {
  void* start;
  std::size_t bytes;
};

bool strikes(Fault fault, const void* caller) {
  Dl_info library{};
  const bool struck = current == fault && dladdr(caller, &library) != 0 &&
                      std::strstr(library.dli_fname, "libferry") != nullptr;
  if (struck) {
    ++hit_count;
  }
  return struck;
}

int fail(int code) {
  errno = code;
  return -1;
}

template <class Result, class... Arguments>
Result call_real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

ssize_t copy(const char* name, const void* caller, pid_t peer, const Piece* local,
             std::size_t local_count, const Piece* remote, std::size_t remote_count) {
  if (strikes(Fault::kCopiesDenied, caller)) {
    return fail(EPERM);
  }
  const bool halfway = strikes(Fault::kCopiesFailHalfway, caller);
  const bool killed = strikes(Fault::kKilledHalfway, caller);
  if (halfway && hit_count % 2 == 0) {
    return fail(EFAULT);
  }
  if (!halfway && !killed && !strikes(Fault::kCopiesShort, caller)) {
    return call_real<ssize_t>(name, peer, local, local_count, remote, remote_count, 0UL);
  }
  const Piece part{local->start, std::min(local->bytes, local->bytes / 2 + 1001)};
  const auto copied = call_real<ssize_t>(name, peer, &part, 1UL, remote, remote_count, 0UL);
  if (killed) {
    std::fputs("killing this rank in the middle of a copy\n", stderr);
    std::raise(SIGKILL);
  }
  return copied;
}

}  // namespace

Injected::Injected(Fault fault) {
  current = fault;
  hit_count = 0;
}

Injected::~Injected() { current = Fault::kNone; }

int hits() { return hit_count; }

extern "C" {

ssize_t process_vm_readv(pid_t peer, const Piece* local, std::size_t local_count,
                         const Piece* remote, std::size_t remote_count, std::size_t /*flags*/) {
  return copy("process_vm_readv", __builtin_return_address(0), peer, local, local_count, remote,
              remote_count);
}

ssize_t process_vm_writev(pid_t peer, const Piece* local, std::size_t local_count,
                          const Piece* remote, std::size_t remote_count, std::size_t /*flags*/) {
  const void* caller = __builtin_return_address(0);
  return strikes(Fault::kWritesDenied, caller)
             ? fail(EPERM)
             : copy("process_vm_writev", caller, peer, local, local_count, remote, remote_count);
}

int memfd_create(const char* name, unsigned flags) {
  return strikes(Fault::kNoMemfd, __builtin_return_address(0))
             ? fail(ENOSYS)
             : call_real<int>("memfd_create", name, flags);
}

int posix_fallocate(int file, off_t start, off_t bytes) {
  return strikes(Fault::kNoSpace, __builtin_return_address(0))
             ? ENOSPC
             : call_real<int>("posix_fallocate", file, start, bytes);
}

}  // extern "C"

}  // namespace faults
