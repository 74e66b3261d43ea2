/* ferry-check: says which MPI is in use and whether the lane works, then runs a self-test. */
#include <ferry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kLineLength = 400 };

static const ferry_type kWord = {FERRY_UNSIGNED, sizeof(uint64_t), 0};

static void fail(const char* reason) {
  fprintf(stderr, "ferry-check: %s\n", reason);
  ferry_abort(EXIT_FAILURE);
}

static void check(ferry_status status) {
  if (status != FERRY_OK) {
    fail(ferry_last_error());
  }
}

static void* allocate(size_t count, size_t size) {
  void* memory = calloc(count, size);
  if (memory == NULL) {
    fail("out of memory");
    abort();
  }
  return memory;
}

static void print_versions(int ranks) {
  printf("Ferry:     %s\n", ferry_version());
#if defined(FERRY_HAS_MPI)
  char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(mpi, &length);
  printf("MPI:       %.*s\n", (int)strcspn(mpi, ",\n"), mpi);
  printf("Ranks:     %d%s\n", ranks,
         ranks == 1 ? " (to test more, start this with the mpirun or srun of that MPI)" : "");
#else
  printf("MPI:       none, built for %d process\n", ranks);
#endif
}

static void describe_lane(const ferry_comm* comm, char line[kLineLength]) {
  ferry_lane_info lane;
  check(ferry_comm_set_up(comm));
  check(ferry_comm_lane(comm, &lane));
  if (lane.neighbours == 0) {
    snprintf(line, kLineLength, "off (%s)", lane.reason);
  } else {
    snprintf(line, kLineLength, "on; neighbours %d; collectives %s; direct copies %s%s%s",
             lane.neighbours, lane.collectives ? "on" : "off", lane.direct_copies ? "on" : "off",
             lane.reason[0] != '\0' ? "; " : "", lane.reason);
  }
}

/* Prints one line for each run of ranks that report the same. */
static void report_lane(const ferry_comm* comm) {
  const int ranks = ferry_comm_rank(comm) == 0 ? ferry_comm_size(comm) : 0;
  char mine[kLineLength] = {0};
  char(*lines)[kLineLength] = ranks > 0 ? allocate((size_t)ranks, kLineLength) : NULL;
  describe_lane(comm, mine);
  check(ferry_gather(comm, mine, lines, 1, (ferry_type){FERRY_OPAQUE, kLineLength, 0}, 0));
  for (int first = 0, last = 0; last < ranks; ++last) {
    if (last + 1 == ranks || strcmp(lines[last + 1], lines[first]) != 0) {
      printf("Lane:      ranks %d to %d: %s\n", first, last, lines[first]);
      first = last + 1;
    }
  }
  fflush(stdout);
  free(lines);
}

static void fill(uint64_t* words, int64_t count, uint64_t factor) {
  for (int64_t i = 0; i < count; ++i) {
    words[i] = factor * (uint64_t)(i + 1);
  }
}

static void expect(const uint64_t* words, int64_t count, uint64_t factor, const char* failure) {
  for (int64_t i = 0; i < count; ++i) {
    if (words[i] != factor * (uint64_t)(i + 1)) {
      fail(failure);
    }
  }
}

static void self_test(const ferry_comm* comm, int64_t count) {
  const int rank = ferry_comm_rank(comm);
  const int ranks = ferry_comm_size(comm);
  const int previous = (rank + ranks - 1) % ranks;
  uint64_t* words = allocate((size_t)count, sizeof *words);

  ferry_view view = {words, kWord, FERRY_SEQUENCE, count, 1, 0};
  fill(words, count, rank + 1U);
  check(ferry_send(comm, &view, (rank + 1) % ranks));
  fill(words, count, 0);
  check(ferry_receive(comm, &view, NULL, previous));
  expect(words, count, previous + 1U, "a message arrived with wrong contents");

  fill(words, count, rank + 1U);
  check(ferry_broadcast(comm, words, count, kWord, ranks - 1));
  expect(words, count, (uint64_t)ranks, "a broadcast arrived with wrong contents");

  fill(words, count, rank + 1U);
  check(ferry_all_reduce(comm, words, words, count, kWord, (ferry_op){FERRY_SUM, NULL, NULL}));
  expect(words, count, (uint64_t)ranks * (ranks + 1U) / 2, "an all-reduce gave a wrong sum");
  free(words);
}

int main(int argc, char** argv) {
  if (argc > 1) {
    const bool asked = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    fputs(
        "usage: mpirun -n RANKS ferry-check\n"
        "Prints the MPI in use and the state of the lane, and runs a self-test.\n",
        asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : 2;
  }
#if defined(FERRY_HAS_MPI)
  MPI_Init(&argc, &argv);
#endif
  ferry_comm* comm = NULL;
  check(ferry_comm_world(FERRY_PRIVATE, &comm));
  const bool prints = ferry_comm_rank(comm) == 0;
  if (prints) {
    print_versions(ferry_comm_size(comm));
  }
  report_lane(comm);
  for (int64_t count = 1; count <= 1000000; count *= 100) {
    self_test(comm, count);
  }
  check(ferry_barrier(comm));
  if (prints) {
    puts("Self-test: passed (messages, broadcasts and sums of 8 bytes to 8 MB)");
  }
  ferry_comm_release(comm);
#if defined(FERRY_HAS_MPI)
  MPI_Finalize();
#endif
  return EXIT_SUCCESS;
}
