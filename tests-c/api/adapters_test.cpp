// Eigen and Armadillo through ferry::Adapter.
#include <Eigen/Core>
#include <armadillo>
#include <cstddef>
#include <type_traits>
#include <vector>

#include "checks.hpp"

template <>
struct ferry::Adapter<Eigen::MatrixXd> {
  template <class Matrix>
  static auto data(Matrix& m) {
    return m.data();
  }
  static auto rows(const Eigen::MatrixXd& m) { return m.rows(); }
  static auto cols(const Eigen::MatrixXd& m) { return m.cols(); }
  static void resize(Eigen::MatrixXd& m, Eigen::Index rows, Eigen::Index cols) {
    m.resize(rows, cols);
  }
};

template <>
struct ferry::Adapter<Eigen::Block<Eigen::MatrixXd>> {
  using Block = Eigen::Block<Eigen::MatrixXd>;

  template <class Matrix>
  static auto data(Matrix& m) {
    return m.data();
  }
  static auto rows(const Block& m) { return m.rows(); }
  static auto cols(const Block& m) { return m.cols(); }
  static auto stride(const Block& m) { return m.outerStride(); }
};

template <>
struct ferry::IsValue<Eigen::Vector3d> : std::true_type {};

template <class T>
struct ferry::Adapter<arma::Mat<T>> {
  template <class Matrix>
  static auto data(Matrix& m) {
    return m.memptr();
  }
  static auto rows(const arma::Mat<T>& m) { return m.n_rows; }
  static auto cols(const arma::Mat<T>& m) { return m.n_cols; }
  static void resize(arma::Mat<T>& m, std::size_t rows, std::size_t cols) {
    m.set_size(rows, cols);
  }
};

template <class T>
struct ferry::Adapter<arma::Col<T>> {
  template <class Vector>
  static auto data(Vector& v) {
    return v.memptr();
  }
  static auto size(const arma::Col<T>& v) { return v.n_elem; }
  static void resize(arma::Col<T>& v, std::size_t size) { v.set_size(size); }
};

namespace api {
namespace {

using Adapters = Api;

// These have data() and size(), but to send that many elements from there would be wrong.
static_assert(!ferry::detail::is_supported<Eigen::Block<Eigen::MatrixXd, 1>>());
static_assert(!ferry::detail::is_supported<Eigen::Map<Eigen::VectorXd, 0, Eigen::InnerStride<>>>());

Eigen::MatrixXd numbered(int rows, int cols, int first) {
  Eigen::MatrixXd made(rows, cols);
  for (int i = 0; i < made.size(); ++i) {
    made(i) = first + i;
  }
  return made;
}

TEST_F(Adapters, EigenMatricesKeepTheirShape) {
  expect_travels(comm, [](int seed) { return numbered(seed + 1, 3, seed); });
  EXPECT_TRUE(comm.all_reduce(numbered(2, 3, rank), ferry::max) == numbered(2, 3, last));
}

TEST_F(Adapters, ABlockIsReadAndWrittenWithoutItsSurroundings) {
  Eigen::MatrixXd own = numbered(5, 4, rank);
  Eigen::MatrixXd want = own;
  want.block(3, 0, 2, 3) = numbered(5, 4, previous).block(1, 1, 2, 3);
  comm.send(own.block(1, 1, 2, 3), next);
  EXPECT_TRUE(fails(FERRY_ERR_MISMATCH, "is 3 by 2, but needs 2 by 3",
                    [&] { comm.receive(own.block(0, 0, 3, 2), previous); }));
  comm.receive(own.block(3, 0, 2, 3), previous);
  EXPECT_TRUE(own == want);

  want.block(0, 0, 2, 2) = numbered(5, 4, last).block(0, 0, 2, 2);
  auto corner = own.block(0, 0, 2, 2);
  comm.all_reduce(corner, corner, ferry::max);
  EXPECT_TRUE(own == want);
}

TEST_F(Adapters, FixedEigenVectorsAreValues) {
  const std::vector<Eigen::Vector3d> own{Eigen::Vector3d(1, 2, 3)};
  EXPECT_TRUE(comm.all_reduce(own).at(0) == size * own[0]);
}

TEST_F(Adapters, ArmadilloReceivesWhatEigenSends) {
  comm.send(numbered(2, 3, rank), next);
  const auto got = comm.receive<arma::mat>(previous);
  EXPECT_EQ(got.n_rows, 2U);
  EXPECT_EQ(got.n_cols, 3U);
  EXPECT_EQ(got(1, 2), previous + 5);
  EXPECT_EQ(comm.all_gather(got).at(static_cast<std::size_t>(next))(0, 1), rank + 2);
}

TEST_F(Adapters, ArmadilloColumnsAreSequences) {
  arma::vec keys{2.0 * size - rank, 1.0 * size - rank};
  comm.sort(keys);
  const arma::vec all = comm.all_gather_flat(keys);
  EXPECT_EQ(all.n_elem, 2U * static_cast<unsigned>(size));
  for (arma::uword i = 0; i < all.n_elem; ++i) {
    EXPECT_EQ(all(i), static_cast<double>(i + 1));
  }
}

}  // namespace
}  // namespace api
