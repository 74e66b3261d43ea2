/* A caller in plain C11, from before MPI_Init until after MPI_Finalize. */
#include <ferry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static const ferry_type kInt = {FERRY_SIGNED, sizeof(int), 0};
static const ferry_op kSum = {FERRY_SUM, NULL, NULL};

static void check(bool holds, const char* condition, int line) {
  if (!holds) {
    fprintf(stderr, "line %d: %s\nlast error: %s\n", line, condition, ferry_last_error());
    exit(EXIT_FAILURE);
  }
}

static bool last_error_has(const char* text) { return strstr(ferry_last_error(), text) != NULL; }

static bool allocate(void* context, int source, ferry_view* view) {
  *(int*)context = source;
  view->data = malloc((size_t)view->rows * view->type.size);
  return view->data != NULL;
}

/* The room is uninitialised, so valgrind shows whether it knows of what a peer wrote there. */
static void pass_on(const ferry_comm* comm, int count) {
  const int rank = ferry_comm_rank(comm);
  const int size = ferry_comm_size(comm);
  const int previous = (rank + size - 1) % size;
  int* values = malloc(count * sizeof *values);
  for (int i = 0; i < count; ++i) {
    values[i] = rank + i;
  }
  const ferry_view message = {.data = values, .type = kInt, .shape = FERRY_SEQUENCE, .rows = count};
  ferry_view room = {.type = kInt, .shape = FERRY_SEQUENCE};
  int source = -1;
  const ferry_sink sink = {allocate, &source};
  CHECK(rank != 0 || ferry_send(comm, &message, 1 % size) == FERRY_OK);
  CHECK(ferry_receive(comm, &room, &sink, previous) == FERRY_OK);
  CHECK(rank == 0 || ferry_send(comm, &message, (rank + 1) % size) == FERRY_OK);
  CHECK(source == previous && room.rows == count);
  for (int i = 0; i < count; ++i) {
    CHECK(((int*)room.data)[i] == previous + i);
  }
  free(room.data);
  free(values);
}

static void sum_and_gather(const ferry_comm* comm, int count) {
  const int size = ferry_comm_size(comm);
  int* values = malloc(count * sizeof *values);
  int* sums = malloc(count * sizeof *sums);
  int* all = malloc((size_t)count * size * sizeof *all);
  for (int i = 0; ferry_comm_rank(comm) == 0 && i < count; ++i) {
    values[i] = i;
  }
  CHECK(ferry_broadcast(comm, values, count, kInt, 0) == FERRY_OK);
  CHECK(ferry_all_reduce(comm, values, sums, count, kInt, kSum) == FERRY_OK);
  CHECK(ferry_all_gather(comm, sums, all, count, kInt) == FERRY_OK);
  for (int i = 0; i < count * size; ++i) {
    CHECK(all[i] == i % count * size);
  }
  free(all);
  free(sums);
  free(values);
}

int main(int argc, char** argv) {
  ferry_comm* comm = NULL;
  CHECK(ferry_comm_world(0, &comm) == FERRY_ERR_STATE && last_error_has("MPI_Init"));

  MPI_Init(&argc, &argv);
  CHECK(ferry_comm_wrap(FERRY_MPI_FAMILY, MPI_COMM_WORLD, FERRY_PRIVATE, &comm) == FERRY_OK);
  for (int count = 3; count < 1000000; count *= 50) {
    /* A pair tries a direct copy only after a few large messages. */
    for (int round = 0; round < 6; ++round) {
      pass_on(comm, count);
      sum_and_gather(comm, count);
    }
  }
  ferry_comm* owning = NULL;
  CHECK(ferry_comm_duplicate(comm, &owning) == FERRY_OK);
  MPI_Finalize();

  int value = 0;
  ferry_view view = {.data = &value, .type = kInt, .shape = FERRY_SCALAR};
  ferry_comm* late = NULL;
  CHECK(ferry_barrier(comm) == FERRY_ERR_STATE && last_error_has("MPI_Finalize"));
  CHECK(ferry_send(comm, &view, 0) == FERRY_ERR_STATE);
  CHECK(ferry_receive(comm, &view, NULL, 0) == FERRY_ERR_STATE);
  CHECK(ferry_all_reduce(owning, &value, &value, 1, kInt, kSum) == FERRY_ERR_STATE);
  CHECK(ferry_comm_duplicate(comm, &late) == FERRY_ERR_STATE);
  CHECK(ferry_comm_world(0, &late) == FERRY_ERR_STATE);
  CHECK(ferry_comm_copy(owning, &late) == FERRY_OK);
  ferry_comm_release(late);
  ferry_comm_release(owning);
  ferry_comm_release(comm);
  ferry_comm_release(NULL);
  return EXIT_SUCCESS;
}
