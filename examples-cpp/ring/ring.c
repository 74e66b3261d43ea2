/* Ferry from C: a halo update round a ring of cells, and an all-reduce that checks it.
 *
 *   cc ring.c $(pkg-config --cflags --libs ferry) -o ring
 *   mpirun -n 4 ./ring
 */
#include <ferry.h>
#include <stdint.h>
#include <stdio.h>

enum { CELLS = 100 };

static void check(ferry_status status) {
  if (status != FERRY_OK) {
    (void)fprintf(stderr, "ring: %s\n", ferry_last_error());
    ferry_abort(1);
  }
}

static double value_of(int64_t cell) { return 0.5 * (double)cell; }

/* Fetches the cell on each side of this rank's stretch, and counts the wrong values. */
static int count_wrong_ghosts(const ferry_comm* comm) {
  const int64_t first = (int64_t)ferry_comm_rank(comm) * CELLS;
  const int64_t total = (int64_t)ferry_comm_size(comm) * CELLS;
  const int64_t ghost_cells[2] = {(first + total - 1) % total, (first + CELLS) % total};
  int64_t cells[CELLS];
  double values[CELLS];
  for (int i = 0; i < CELLS; ++i) {
    cells[i] = first + i;
    values[i] = value_of(cells[i]);
  }

  const ferry_type real = {FERRY_FLOAT, sizeof(double), 0};
  double ghosts[2] = {-1, -1};
  ferry_halo* halo = NULL;
  check(ferry_halo_create(comm, cells, CELLS, ghost_cells, 2, &halo));
  check(ferry_halo_update(halo, values, ghosts, 1, real));
  ferry_halo_release(halo);
  return (ghosts[0] != value_of(ghost_cells[0])) + (ghosts[1] != value_of(ghost_cells[1]));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  ferry_comm* comm = NULL;
  check(ferry_comm_world(FERRY_PRIVATE, &comm));

  const ferry_type integer = {FERRY_SIGNED, sizeof(int), 0};
  const ferry_op sum = {FERRY_SUM, NULL, NULL};
  int wrong = count_wrong_ghosts(comm);
  check(ferry_all_reduce(comm, &wrong, &wrong, 1, integer, sum));
  if (ferry_comm_rank(comm) == 0) {
    printf("%d ranks, %d wrong ghost values\n", ferry_comm_size(comm), wrong);
  }

  ferry_comm_release(comm);
  MPI_Finalize();
  return wrong == 0 ? 0 : 1;
}
