/* MPICH never gives up its core while it waits, so with more ranks than cores every message costs
   a time slice. This wraps the polling function of its UCX transport and yields after a miss. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>

static unsigned (*poll_worker)(void*);

__attribute__((constructor)) static void find_poll_worker(void) {
  *(void**)&poll_worker = dlsym(RTLD_NEXT, "ucp_worker_progress");
}

unsigned ucp_worker_progress(void* worker) {
  const unsigned events = poll_worker(worker);
  if (events == 0) {
    sched_yield();
  }
  return events;
}
