// The operations of reductions. Any function of two elements will also do.
#ifndef FERRY_OPERATIONS_HPP
#define FERRY_OPERATIONS_HPP

#include <ferry.h>

#include <cstdint>

namespace ferry {
namespace detail {

/// On numbers, these run on the library's kernels. On other types they call the type's operator.
template <std::uint32_t Kind>
struct Builtin {
  static constexpr std::uint32_t builtin_kind = Kind;
};

}  // namespace detail

struct Sum : detail::Builtin<FERRY_SUM> {
  template <class T>
  auto operator()(const T& a, const T& b) const -> decltype(T(a + b)) {
    return T(a + b);
  }
};

struct Product : detail::Builtin<FERRY_PRODUCT> {
  template <class T>
  auto operator()(const T& a, const T& b) const -> decltype(T(a * b)) {
    return T(a * b);
  }
};

struct Min : detail::Builtin<FERRY_MIN> {
  template <class T>
  auto operator()(const T& a, const T& b) const -> decltype(T(b < a ? b : a)) {
    return b < a ? b : a;
  }
};

struct Max : detail::Builtin<FERRY_MAX> {
  template <class T>
  auto operator()(const T& a, const T& b) const -> decltype(T(a < b ? b : a)) {
    return a < b ? b : a;
  }
};

struct LogicalAnd : detail::Builtin<FERRY_AND> {
  template <class T>
  auto operator()(const T& a, const T& b) const -> decltype(T(a && b)) {
    return T(a && b);
  }
};

struct LogicalOr : detail::Builtin<FERRY_OR> {
  template <class T>
  auto operator()(const T& a, const T& b) const -> decltype(T(a || b)) {
    return T(a || b);
  }
};

struct LogicalXor : detail::Builtin<FERRY_XOR> {
  template <class T>
  auto operator()(const T& a, const T& b) const -> decltype(T(!a != !b)) {
    return T(!a != !b);
  }
};

struct BitAnd : detail::Builtin<FERRY_BIT_AND> {
  template <class T>
  auto operator()(const T& a, const T& b) const -> decltype(T(a & b)) {
    return T(a & b);
  }
};

struct BitOr : detail::Builtin<FERRY_BIT_OR> {
  template <class T>
  auto operator()(const T& a, const T& b) const -> decltype(T(a | b)) {
    return T(a | b);
  }
};

struct BitXor : detail::Builtin<FERRY_BIT_XOR> {
  template <class T>
  auto operator()(const T& a, const T& b) const -> decltype(T(a ^ b)) {
    return T(a ^ b);
  }
};

inline constexpr Sum sum{};
inline constexpr Product product{};
inline constexpr Min min{};
inline constexpr Max max{};
inline constexpr LogicalAnd logical_and{};
inline constexpr LogicalOr logical_or{};
inline constexpr LogicalXor logical_xor{};
inline constexpr BitAnd bit_and{};
inline constexpr BitOr bit_or{};
inline constexpr BitXor bit_xor{};

}  // namespace ferry

#endif
