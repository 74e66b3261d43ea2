// Particles drift round a ring that is cut into one arc for each rank. A sparse exchange hands
// over those that leave an arc, and a sort brings them back into the order of their numbers.
//
// Usage: mpirun -n 4 particles
#include <cstdint>
#include <ferry/ferry.hpp>
#include <iostream>
#include <map>
#include <utility>
#include <vector>

namespace {

// Positions are integers, so that the final check can be exact.
constexpr std::int64_t ring_length = 1'000'000;
constexpr std::int64_t particle_count = 50'000;
constexpr std::int64_t step_count = 50;

struct Particle {
  std::int64_t number;
  std::int64_t position;
  std::int64_t velocity;
};

std::int64_t wrap(std::int64_t position) {
  return (position % ring_length + ring_length) % ring_length;
}

Particle initial_state(std::int64_t number) {
  return {number, wrap(number * 7919), number * 104'729 % 20'001 - 10'000};
}

int owner(const Particle& particle, int ranks) {
  return static_cast<int>(particle.position * ranks / ring_length);
}

/// Sends each particle to the rank whose arc it is in, and returns how many left this rank.
std::int64_t migrate(const ferry::Comm& comm, std::vector<Particle>& particles) {
  std::vector<Particle> staying;
  std::map<int, std::vector<Particle>> leaving;
  const int rank = comm.rank();
  const int ranks = comm.size();
  for (const Particle& particle : particles) {
    const int to = owner(particle, ranks);
    (to == rank ? staying : leaving[to]).push_back(particle);
  }
  const auto left = static_cast<std::int64_t>(particles.size() - staying.size());

  for (const auto& [from, arrived] : comm.sparse_exchange(leaving)) {
    staying.insert(staying.end(), arrived.begin(), arrived.end());
  }
  particles = std::move(staying);
  return left;
}

/// Counts the particles that are on the wrong rank, missing, doubled or in the wrong place.
std::int64_t count_faults(const ferry::Comm& comm, std::vector<Particle> particles) {
  std::int64_t faults = 0;
  for (const Particle& particle : particles) {
    faults += owner(particle, comm.size()) == comm.rank() ? 0 : 1;
  }

  comm.sort(particles, [](const Particle& a, const Particle& b) { return a.number < b.number; });
  const auto held = static_cast<std::int64_t>(particles.size());
  std::int64_t number = comm.exclusive_scan(held);
  for (const Particle& particle : particles) {
    const Particle start = initial_state(number++);
    const bool is_right = particle.number == start.number &&
                          particle.position == wrap(start.position + step_count * start.velocity);
    faults += is_right ? 0 : 1;
  }
  return comm.all_reduce(faults) + (comm.all_reduce(held) == particle_count ? 0 : 1);
}

}  // namespace

int main(int argc, char** argv) try {
  const ferry::Environment mpi(argc, argv);
  const ferry::Comm comm;

  std::vector<Particle> particles;
  for (std::int64_t number = comm.rank(); number < particle_count; number += comm.size()) {
    particles.push_back(initial_state(number));
  }
  migrate(comm, particles);

  std::int64_t handed_over = 0;
  for (std::int64_t step = 0; step < step_count; ++step) {
    for (Particle& particle : particles) {
      particle.position = wrap(particle.position + particle.velocity);
    }
    handed_over += migrate(comm, particles);
  }

  handed_over = comm.all_reduce(handed_over);
  const std::int64_t faults = count_faults(comm, std::move(particles));
  if (comm.rank() == 0) {
    std::cout << particle_count << " particles on " << comm.size() << " ranks changed rank "
              << handed_over << " times in " << step_count << " steps, with " << faults
              << " faults\n";
  }
  return faults == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "particles: " << error.what() << '\n';
  return 1;
}
