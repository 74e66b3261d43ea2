/* Valid as C and as C++. Prints the number of ranks, counted by an all-reduce. */
#include <ferry.h>
#include <stdio.h>

int main(void) {
#if defined(FERRY_HAS_MPI)
  MPI_Init(NULL, NULL);
#endif
  const ferry_type type = {FERRY_SIGNED, sizeof(int), 0};
  const ferry_op sum = {FERRY_SUM, NULL, NULL};
  ferry_comm* comm = NULL;
  int count = 1;
  if (ferry_comm_world(0, &comm) != FERRY_OK ||
      ferry_all_reduce(comm, &count, &count, 1, type, sum) != FERRY_OK) {
    fprintf(stderr, "%s\n", ferry_last_error());
    return 1;
  }
  printf("Ferry %s counts %d\n", ferry_version(), count);
  ferry_comm_release(comm);
#if defined(FERRY_HAS_MPI)
  MPI_Finalize();
#endif
  return 0;
}
