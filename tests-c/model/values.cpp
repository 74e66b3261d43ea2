#include "values.hpp"

#include <algorithm>
#include <complex>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <type_traits>

#include "random.hpp"

namespace model {
namespace {

bool is_integer(ferry_type type) {
  return type.kind == FERRY_SIGNED || type.kind == FERRY_UNSIGNED;
}

bool is_logical(std::uint32_t op) { return op == FERRY_AND || op == FERRY_OR || op == FERRY_XOR; }

/// Calls `visit` with a value of the one of `Types` that has `size` bytes.
template <class... Types, class Visit>
void with_width(std::size_t size, Visit visit) {
  if (!((sizeof(Types) == size && (visit(Types{}), true)) || ...)) {
    throw std::invalid_argument("no type has " + std::to_string(size) + " bytes");
  }
}

/// Visits the type of a real number, or of either half of a complex one.
template <class Visit>
void with_real(ferry_type type, Visit visit) {
  with_width<float, double, long double>(type.size / (type.kind == FERRY_COMPLEX ? 2 : 1), visit);
}

template <class T>
T apply(std::uint32_t op, T left, T right) {
  if constexpr (std::is_arithmetic_v<T>) {
    if (op == FERRY_MIN || op == FERRY_MAX) {
      return op == FERRY_MIN ? std::min(left, right) : std::max(left, right);
    }
  }
  if constexpr (std::is_integral_v<T>) {
    // Unsigned arithmetic wraps, as Ferry's must.
    const auto a = static_cast<std::uint64_t>(static_cast<std::make_unsigned_t<T>>(left));
    const auto b = static_cast<std::uint64_t>(static_cast<std::make_unsigned_t<T>>(right));
    switch (op) {
      case FERRY_SUM:
        return static_cast<T>(a + b);
      case FERRY_PRODUCT:
        return static_cast<T>(a * b);
      case FERRY_AND:
        return static_cast<T>(a != 0 && b != 0);
      case FERRY_OR:
        return static_cast<T>(a != 0 || b != 0);
      case FERRY_XOR:
        return static_cast<T>((a != 0) != (b != 0));
      case FERRY_BIT_AND:
        return static_cast<T>(a & b);
      case FERRY_BIT_OR:
        return static_cast<T>(a | b);
      default:
        return static_cast<T>(a ^ b);
    }
  } else {
    return op == FERRY_SUM ? left + right : left * right;
  }
}

/// Each pair of words is a map x -> scale * x + shift. The left one is applied first.
void compose(void* context, const void* left, void* right, std::int64_t count) {
  const std::int64_t words = count * static_cast<const ferry_type*>(context)->size / 4;
  const auto* first = static_cast<const std::uint32_t*>(left);
  auto* second = static_cast<std::uint32_t*>(right);
  for (std::int64_t i = 0; i < words; i += 2) {
    second[i + 1] += second[i] * first[i + 1];
    second[i] *= first[i];
  }
}

}  // namespace

std::string describe(ferry_type type) {
  const std::array kinds{"opaque", "int", "uint", "float", "complex", "bool"};
  return kinds.at(type.kind) + std::to_string(type.size * 8);
}

bool alike(ferry_type left, ferry_type right) {
  return left.size == right.size &&
         (left.kind == right.kind || (is_integer(left) && is_integer(right)));
}

std::vector<std::uint32_t> operations_on(ferry_type type) {
  switch (type.kind) {
    case FERRY_OPAQUE:
      return {FERRY_CALLBACK};
    case FERRY_BOOL:
      return {FERRY_AND, FERRY_OR, FERRY_XOR};
    case FERRY_COMPLEX:
      return {FERRY_SUM, FERRY_PRODUCT};
    case FERRY_FLOAT:
      return {FERRY_SUM, FERRY_PRODUCT, FERRY_MIN, FERRY_MAX};
    default:
      return {FERRY_SUM, FERRY_PRODUCT, FERRY_MIN,     FERRY_MAX,    FERRY_AND,
              FERRY_OR,  FERRY_XOR,     FERRY_BIT_AND, FERRY_BIT_OR, FERRY_BIT_XOR};
  }
}

ferry_op operation(std::uint32_t kind, ferry_type& type) {
  return kind == FERRY_CALLBACK ? ferry_op{kind, compose, &type} : ferry_op{kind, nullptr, nullptr};
}

Bytes noise(std::uint64_t seed, std::int64_t bytes) {
  // Copying from a pool is fast. Its length is prime, so a misplaced chunk does not look right.
  constexpr std::int64_t kPoolBytes = 262139;
  static const Bytes pool = [] {
    Random random(1);
    Bytes fresh(kPoolBytes);
    std::generate(fresh.begin(), fresh.end(), [&] { return random.next(); });
    return fresh;
  }();
  Bytes result;
  result.reserve(bytes);
  for (std::int64_t start = Random(seed).below(kPoolBytes); bytes > 0; start = 0) {
    const std::int64_t length = std::min(bytes, kPoolBytes - start);
    result.insert(result.end(), pool.begin() + start, pool.begin() + start + length);
    bytes -= length;
  }
  return result;
}

Blocks cut_into_parts(const Bytes& values, ferry_type type, std::uint64_t seed) {
  Random random(seed);
  Blocks parts(random.below(2));
  for (auto next = values.begin(); next != values.end();) {
    const std::int64_t left = (values.end() - next) / type.size;
    const std::int64_t bytes = std::min(left, random.magnitude(20)) * type.size;
    parts.emplace_back(next, next + bytes);
    next += bytes;
  }
  return parts;
}

Bytes operands(std::uint64_t seed, std::int64_t count, ferry_type type, std::uint32_t op) {
  Bytes values = noise(seed, count * type.size);
  if (type.kind == FERRY_FLOAT || type.kind == FERRY_COMPLEX) {
    with_real(type, [&](auto real) {
      // A complex factor is a power of 1 + i, up to sign, so that 64 of them multiply exactly.
      static constexpr std::array<decltype(real), 8> kExact{1, -1, 1, -1, 2, -2, 0.5, -0.5};
      const unsigned choices = type.kind == FERRY_COMPLEX && op == FERRY_PRODUCT ? 3 : 7;
      for (std::size_t at = 0; at < values.size(); at += sizeof real) {
        std::memcpy(&values[at], &kExact[values[at] & choices], sizeof real);
      }
    });
  } else if (is_logical(op)) {
    for (std::size_t at = 0; at < values.size(); at += type.size) {
      const bool truth = (values[at] & 1U) != 0;
      std::memset(&values[at], 0, type.size);
      values[at] = static_cast<unsigned char>(truth);
    }
  } else if (op == FERRY_CALLBACK) {
    // Odd scales lose no bits, so every rank shows in the result.
    for (std::size_t at = 0; at < values.size(); at += 8) {
      values[at] |= 1U;
    }
  }
  return values;
}

void combine(const Bytes& left, Bytes& right, ferry_type type, std::uint32_t op) {
  const auto each = [&](auto value) {
    for (std::size_t at = 0; at < right.size(); at += sizeof value) {
      auto other = value;
      std::memcpy(&other, &left[at], sizeof value);
      std::memcpy(&value, &right[at], sizeof value);
      value = apply(op, other, value);
      std::memcpy(&right[at], &value, sizeof value);
    }
  };
  if (op == FERRY_CALLBACK) {
    compose(&type, left.data(), right.data(), static_cast<std::int64_t>(right.size() / type.size));
  } else if (type.kind == FERRY_FLOAT) {
    with_real(type, each);
  } else if (type.kind == FERRY_COMPLEX) {
    with_real(type, [&](auto real) { each(std::complex<decltype(real)>{}); });
  } else if (type.kind == FERRY_SIGNED) {
    with_width<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(type.size, each);
  } else {
    with_width<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(type.size, each);
  }
}

void canonicalise(Bytes& values, ferry_type type) {
  if (type.kind != FERRY_FLOAT && type.kind != FERRY_COMPLEX) {
    return;
  }
  with_real(type, [&](auto real) {
    constexpr bool kIsX87 = std::numeric_limits<decltype(real)>::digits == 64;
    for (std::size_t at = 0; at < values.size(); at += sizeof real) {
      std::memcpy(&real, &values[at], sizeof real);
      real += 0;
      std::memset(&values[at], 0, sizeof real);
      std::memcpy(&values[at], &real, kIsX87 ? 10 : sizeof real);
    }
  });
}

std::vector<std::int64_t> sizes_around_powers_of_two(std::int64_t largest) {
  std::vector<std::int64_t> sizes{0, 1};
  for (std::int64_t power = 32; power <= largest; power *= 2) {
    sizes.insert(sizes.end(), {std::max(power - 72, power / 2 + 1), power, power + 72});
  }
  return sizes;
}

}  // namespace model
