// Solves -laplace(u) = f in the unit cube, with u = 0 on its faces, by conjugate gradients.
// A halo plan keeps the neighbours' values up to date, and all-reduce forms the dot products.
//
// Usage: mpirun -n 4 poisson [points on an edge]
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <ferry/ferry.hpp>
#include <iostream>
#include <map>
#include <numeric>
#include <sstream>
#include <utility>
#include <vector>

namespace {

using Vector = std::vector<double>;

/// The interior points of the cube, numbered along x, then y, then z.
struct Grid {
  std::int64_t edge;

  [[nodiscard]] std::int64_t points() const { return edge * edge * edge; }
  [[nodiscard]] double spacing() const { return 1.0 / static_cast<double>(edge + 1); }
  [[nodiscard]] std::array<std::int64_t, 3> steps() const { return {1, edge, edge * edge}; }

  [[nodiscard]] std::array<double, 3> position(std::int64_t point) const {
    const auto along = [&](std::int64_t step) {
      return static_cast<double>(point / step % edge + 1) * spacing();
    };
    return {along(1), along(edge), along(edge * edge)};
  }

  [[nodiscard]] std::vector<std::int64_t> neighbours(std::int64_t point) const {
    std::vector<std::int64_t> found;
    for (const std::int64_t step : steps()) {
      const std::int64_t along = point / step % edge;
      if (along > 0) {
        found.push_back(point - step);
      }
      if (along < edge - 1) {
        found.push_back(point + step);
      }
    }
    return found;
  }
};

// The exact solution is bump(x) bump(y) bump(z).
double bump(double t) { return t * (1 - t) * std::exp(t); }
double bump_curvature(double t) { return -t * (t + 3) * std::exp(t); }

double exact_solution(const std::array<double, 3>& at) {
  return bump(at[0]) * bump(at[1]) * bump(at[2]);
}

double source_term(const std::array<double, 3>& at) {
  const auto [x, y, z] = at;
  return -(bump_curvature(x) * bump(y) * bump(z) + bump(x) * bump_curvature(y) * bump(z) +
           bump(x) * bump(y) * bump_curvature(z));
}

/// Two neighbouring points, by their positions in a local vector.
struct Link {
  std::size_t row;
  std::size_t column;
};

/// One rank's consecutive points, and the points of other ranks that they touch.
struct Subdomain {
  std::vector<std::int64_t> owned;
  std::vector<std::int64_t> ghosts;
  std::vector<Link> inner_links;
  std::vector<Link> ghost_links;
};

Subdomain make_subdomain(const Grid& grid, int rank, int ranks) {
  const std::int64_t first = grid.points() * rank / ranks;
  const std::int64_t end = grid.points() * (rank + 1) / ranks;
  Subdomain part;
  part.owned.resize(static_cast<std::size_t>(end - first));
  std::iota(part.owned.begin(), part.owned.end(), first);

  std::map<std::int64_t, std::size_t> ghost_columns;
  for (std::size_t row = 0; row < part.owned.size(); ++row) {
    for (const std::int64_t point : grid.neighbours(part.owned[row])) {
      if (first <= point && point < end) {
        part.inner_links.push_back({row, static_cast<std::size_t>(point - first)});
        continue;
      }
      const auto [entry, is_new] =
          ghost_columns.emplace(point, part.owned.size() + part.ghosts.size());
      if (is_new) {
        part.ghosts.push_back(point);
      }
      part.ghost_links.push_back({row, entry->second});
    }
  }
  return part;
}

/// Sets `y` to the seven-point stencil of `x`. The inner links are done while the ghosts travel.
void apply_stencil(const Subdomain& part, ferry::Halo& halo, Vector& x, Vector& y) {
  auto update = halo.begin_update(std::move(x));
  const auto owned = update.owned();
  std::transform(owned.begin(), owned.end(), y.begin(), [](double value) { return 6 * value; });
  for (const Link& link : part.inner_links) {
    y[link.row] -= owned[link.column];
  }
  x = update.wait();
  for (const Link& link : part.ghost_links) {
    y[link.row] -= x[link.column];
  }
}

/// `a` has only owned values. `b` may have ghosts after them.
double dot(const ferry::Comm& comm, const Vector& a, const Vector& b) {
  return comm.all_reduce(std::inner_product(a.begin(), a.end(), b.begin(), 0.0));
}

struct Solution {
  Vector values;
  int iterations = 0;
};

Solution conjugate_gradients(const ferry::Comm& comm, const Subdomain& part, Vector residual) {
  constexpr double tolerance = 1e-9;
  ferry::Halo halo(comm, part.owned, part.ghosts);
  Solution solution{Vector(halo.owned_count())};
  Vector stencil(halo.owned_count());
  Vector direction = residual;
  direction.resize(halo.size());

  const double first_square = dot(comm, residual, residual);
  for (double square = first_square; square > tolerance * tolerance * first_square;) {
    apply_stencil(part, halo, direction, stencil);
    const double step = square / dot(comm, stencil, direction);
    for (std::size_t i = 0; i < residual.size(); ++i) {
      solution.values[i] += step * direction[i];
      residual[i] -= step * stencil[i];
    }
    const double last_square = std::exchange(square, dot(comm, residual, residual));
    for (std::size_t i = 0; i < residual.size(); ++i) {
      direction[i] = residual[i] + square / last_square * direction[i];
    }
    if (++solution.iterations % 20 == 0 && comm.rank() == 0) {
      std::cout << "iteration " << solution.iterations << ": relative residual "
                << std::sqrt(square / first_square) << std::endl;
    }
  }
  return solution;
}

bool solve_and_check(const ferry::Comm& comm, const Grid& grid) {
  const Subdomain part = make_subdomain(grid, comm.rank(), comm.size());
  const double spacing_squared = grid.spacing() * grid.spacing();
  Vector right_side;
  for (const std::int64_t point : part.owned) {
    right_side.push_back(spacing_squared * source_term(grid.position(point)));
  }

  const Solution solution = conjugate_gradients(comm, part, std::move(right_side));

  double error = 0;
  for (std::size_t i = 0; i < part.owned.size(); ++i) {
    error += std::pow(solution.values[i] - exact_solution(grid.position(part.owned[i])), 2);
  }
  error = std::sqrt(comm.all_reduce(error) / static_cast<double>(grid.points()));

  // The stencil is of second order.
  const bool is_right = error < 0.05 * spacing_squared;
  if (comm.rank() == 0) {
    std::cout << grid.points() << " unknowns on " << comm.size()
              << " ranks: " << solution.iterations << " iterations, error " << error
              << " against the exact solution: " << (is_right ? "right" : "WRONG") << '\n';
  }
  return is_right;
}

}  // namespace

int main(int argc, char** argv) try {
  const ferry::Environment mpi(argc, argv);
  const ferry::Comm comm;

  constexpr std::int64_t longest_edge = 100'000;
  Grid grid{};
  std::istringstream edge(argc > 1 ? argv[1] : "40");
  if (argc > 2 || !(edge >> grid.edge) || !edge.eof() || grid.edge < 1 ||
      grid.edge > longest_edge) {
    if (comm.rank() == 0) {
      std::cerr << "usage: poisson [points on an edge, from 1 to " << longest_edge << "]\n";
    }
    return 2;
  }
  return solve_and_check(comm, grid) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "poisson: " << error.what() << '\n';
  return 1;
}
