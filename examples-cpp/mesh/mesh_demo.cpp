// Rank 0 cuts a triangle mesh of the unit square into strips and hands them out. Each rank returns
// the areas of its triangles. The same exchange runs on plain MPI and on Ferry, and both are timed.
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ferry/ferry.hpp>
#include <numeric>
#include <vector>

namespace {

/// One entry a rank. Rank 0 fills all of them, and the others only their own.
struct Mesh {
  explicit Mesh(int ranks) : points(ranks), triangles(ranks), areas(ranks) {}
  std::vector<std::vector<double>> points;  // x, y
  std::vector<std::vector<int>> triangles;  // three indices of points
  std::vector<std::vector<double>> areas;
};

void make_strip(Mesh& mesh, int rank, int ranks, int cells) {
  const int first = cells * rank / ranks;
  const int rows = cells * (rank + 1) / ranks - first;
  for (int row = 0; row <= rows; ++row) {
    for (int col = 0; col <= cells; ++col) {
      // Squaring grades the mesh, so that the triangles differ.
      const double x = static_cast<double>(col) / cells;
      const double y = static_cast<double>(first + row) / cells;
      mesh.points[rank].insert(mesh.points[rank].end(), {x * x, y * y});
      if (row < rows && col < cells) {
        const int low = row * (cells + 1) + col;
        const int high = low + cells + 1;
        mesh.triangles[rank].insert(mesh.triangles[rank].end(),
                                    {low, low + 1, high, low + 1, high + 1, high});
      }
    }
  }
}

std::vector<double> measure(const Mesh& mesh, int rank) {
  std::vector<double> areas;
  const std::vector<int>& corners = mesh.triangles[rank];
  for (std::size_t i = 0; i < corners.size(); i += 3) {
    const double* a = &mesh.points[rank][2 * corners[i]];
    const double* b = &mesh.points[rank][2 * corners[i + 1]];
    const double* c = &mesh.points[rank][2 * corners[i + 2]];
    areas.push_back(((b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])) / 2);
  }
  return areas;
}

struct WithFerry {
  static void hand_out(const ferry::Comm& comm, Mesh& mesh) {
    if (comm.rank() == 0) {
      comm.distribute(mesh.points);
      comm.distribute(mesh.triangles);
    } else {
      comm.receive(mesh.points[comm.rank()], 0);
      comm.receive(mesh.triangles[comm.rank()], 0);
    }
  }

  static void bring_back(const ferry::Comm& comm, Mesh& mesh) {
    if (comm.rank() == 0) {
      comm.collect(mesh.areas);
    } else {
      comm.send(mesh.areas[comm.rank()], 0);
    }
  }
};

/// One message an array, whose size the receiver learns from a probe.
struct WithMpi {
  template <class T>
  static void send(const std::vector<T>& items, MPI_Datatype type, int to) {
    MPI_Send(items.data(), static_cast<int>(items.size()), type, to, 0, MPI_COMM_WORLD);
  }

  template <class T>
  static void receive(std::vector<T>& items, MPI_Datatype type, int from) {
    MPI_Status status;
    int count = 0;
    MPI_Probe(from, 0, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, type, &count);
    items.resize(count);
    MPI_Recv(items.data(), count, type, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  static void hand_out(const ferry::Comm& comm, Mesh& mesh) {
    if (comm.rank() != 0) {
      receive(mesh.points[comm.rank()], MPI_DOUBLE, 0);
      receive(mesh.triangles[comm.rank()], MPI_INT, 0);
      return;
    }
    for (int rank = 1; rank < comm.size(); ++rank) {
      send(mesh.points[rank], MPI_DOUBLE, rank);
      send(mesh.triangles[rank], MPI_INT, rank);
    }
  }

  static void bring_back(const ferry::Comm& comm, Mesh& mesh) {
    if (comm.rank() != 0) {
      send(mesh.areas[comm.rank()], MPI_DOUBLE, 0);
      return;
    }
    for (int rank = 1; rank < comm.size(); ++rank) {
      receive(mesh.areas[rank], MPI_DOUBLE, rank);
    }
  }
};

/// Rank 0 measures every strip itself and compares. The areas must also add up to the square's.
bool is_right(const Mesh& mesh) {
  double total = 0;
  for (std::size_t rank = 0; rank < mesh.areas.size(); ++rank) {
    if (mesh.areas[rank] != measure(mesh, static_cast<int>(rank))) {
      return false;
    }
    total = std::accumulate(mesh.areas[rank].begin(), mesh.areas[rank].end(), total);
  }
  return std::abs(total - 1) < 1e-9;
}

template <class Transport>
Mesh solve(const ferry::Comm& comm, int cells) {
  Mesh mesh(comm.size());
  for (int rank = 0; comm.rank() == 0 && rank < comm.size(); ++rank) {
    make_strip(mesh, rank, comm.size(), cells);
  }
  Transport::hand_out(comm, mesh);
  mesh.areas[comm.rank()] = measure(mesh, comm.rank());
  Transport::bring_back(comm, mesh);
  return mesh;
}

template <class Transport>
double microseconds_per_exchange(const ferry::Comm& comm, Mesh& mesh, int repeats) {
  comm.barrier();
  const double start = MPI_Wtime();
  for (int i = 0; i < repeats; ++i) {
    Transport::hand_out(comm, mesh);
    Transport::bring_back(comm, mesh);
  }
  return (MPI_Wtime() - start) / repeats * 1e6;
}

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

bool compare(const ferry::Comm& comm, int cells) {
  Mesh on_mpi = solve<WithMpi>(comm, cells);
  Mesh on_ferry = solve<WithFerry>(comm, cells);

  const int repeats = std::clamp(200000 / (cells * cells), 2, 200);
  std::vector<double> mpi_times;
  std::vector<double> ferry_times;
  for (int round = 0; round < 9; ++round) {
    mpi_times.push_back(microseconds_per_exchange<WithMpi>(comm, on_mpi, repeats));
    ferry_times.push_back(microseconds_per_exchange<WithFerry>(comm, on_ferry, repeats));
  }
  if (comm.rank() != 0) {
    return true;
  }
  const bool right = is_right(on_mpi) && is_right(on_ferry);
  std::printf("%10d %11.1f us %11.1f us %8.1fx   %s\n", 2 * cells * cells, median(mpi_times),
              median(ferry_times), median(mpi_times) / median(ferry_times),
              right ? "correct" : "WRONG");
  return right;
}

/// The cells along a side of each mesh. Empty if an argument is not such a number.
std::vector<int> read_sizes(int argc, char** argv) {
  std::vector<int> sizes;
  for (int i = 1; i < argc; ++i) {
    char* end = nullptr;
    const long cells = std::strtol(argv[i], &end, 10);
    if (*end != '\0' || cells < 1 || cells > 5000) {
      return {};
    }
    sizes.push_back(static_cast<int>(cells));
  }
  return argc > 1 ? sizes : std::vector<int>{4, 20, 200, 1000};
}

}  // namespace

int main(int argc, char** argv) {
  const ferry::Environment environment(argc, argv);
  const ferry::Comm comm;
  const std::vector<int> sizes = read_sizes(argc, argv);
  if (sizes.empty()) {
    if (comm.rank() == 0) {
      std::fputs("usage: mesh_demo [CELLS...], the cells along a side, from 1 to 5000\n", stderr);
    }
    return 2;
  }

  const ferry_lane_info lane = comm.lane();
  if (comm.rank() == 0) {
    std::printf("Handing out a mesh to %d ranks and collecting the areas. Lane: %s. %s\n\n",
                comm.size(), lane.neighbours > 0 ? "on" : "off", lane.reason);
    std::printf("%10s %14s %14s %9s   %s\n", "triangles", "plain MPI", "Ferry", "speed-up",
                "areas");
  }
  bool right = true;
  for (const int cells : sizes) {
    right = compare(comm, cells) && right;
  }
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
