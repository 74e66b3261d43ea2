// Test data as raw bytes, and what a reduction must make of it.
#ifndef FERRY_TESTS_MODEL_VALUES_HPP
#define FERRY_TESTS_MODEL_VALUES_HPP

#include <ferry.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace model {

using Bytes = std::vector<unsigned char>;
using Blocks = std::vector<Bytes>;

inline constexpr ferry_type kByte{FERRY_UNSIGNED, 1, 0};
inline constexpr ferry_type kInt32{FERRY_SIGNED, 4, 0};
inline constexpr ferry_type kInt64{FERRY_SIGNED, 8, 0};
inline constexpr ferry_type kFloat{FERRY_FLOAT, 4, 0};
inline constexpr ferry_type kDouble{FERRY_FLOAT, 8, 0};
inline constexpr ferry_type kLargeStruct{FERRY_OPAQUE, 1000, 0};

inline constexpr std::array<ferry_type, 17> kTypes{{
    {FERRY_SIGNED, 1, 0},
    {FERRY_SIGNED, 2, 0},
    kInt32,
    kInt64,
    kByte,
    {FERRY_UNSIGNED, 2, 0},
    {FERRY_UNSIGNED, 4, 0},
    {FERRY_UNSIGNED, 8, 0},
    kFloat,
    kDouble,
    {FERRY_FLOAT, sizeof(long double), 0},
    {FERRY_COMPLEX, 8, 0},
    {FERRY_COMPLEX, 16, 0},
    {FERRY_COMPLEX, 2 * sizeof(long double), 0},
    {FERRY_BOOL, 1, 0},
    {FERRY_OPAQUE, 24, 0},
    kLargeStruct,
}};

std::string describe(ferry_type type);

/// Whether the two have the same class and width. Signedness does not count.
bool alike(ferry_type left, ferry_type right);

/// The operations that are defined on `type`.
std::vector<std::uint32_t> operations_on(ferry_type type);

/// `FERRY_CALLBACK` composes affine maps, which is associative but not commutative.
ferry_op operation(std::uint32_t kind, ferry_type& type);

Bytes noise(std::uint64_t seed, std::int64_t bytes);

/// Some parts are empty, and no values may be no parts.
Blocks cut_into_parts(const Bytes& values, ferry_type type, std::uint64_t seed);

/// Values whose reduction is exact, however the ranks are bracketed.
Bytes operands(std::uint64_t seed, std::int64_t count, ferry_type type, std::uint32_t op);

/// right[i] = left[i] op right[i]
void combine(const Bytes& left, Bytes& right, ferry_type type, std::uint32_t op);

/// Clears what arithmetic leaves open: the sign of a zero, and the padding of a long double.
void canonicalise(Bytes& values, ferry_type type);

/// Byte counts on both sides of each power of two from 32 to `largest`, where routes change.
std::vector<std::int64_t> sizes_around_powers_of_two(std::int64_t largest);

}  // namespace model

#endif
