#include "exec/tensor/panel.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "exec/floating/float_format.hpp"
#include "exec/operation.hpp"
#include "exec/tensor/avx2.hpp"
#include "support/arithmetic.hpp"

namespace warpsim::exec {
namespace {

constexpr int kSide = Panel::kSide;

#ifdef __x86_64__
// Compilers find neither the conversion nor the transposition in plain loops, and matrix kernels spend their time here.

[[WARPSIM_AVX2]] void widen_halves_with_vectors(const std::uint32_t* core, bool is_bfloat, float* square) {
  for (std::ptrdiff_t row = 0; row < kSide; ++row) {
    const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(core) + row);
    _mm256_store_ps(square + row * kSide, avx2::widened(halves, is_bfloat));
  }
}

struct VectorRow {
  __m256 lanes;
};
using VectorSquare = std::array<VectorRow, kSide>;

/// B's square with a vector for each k: the even columns and then the odd ones, as two registers of results have them.
[[gnu::target("avx2"), gnu::always_inline]] inline VectorSquare load_columns(const float* square) {
  VectorSquare rows;
  for (std::ptrdiff_t k = 0; k < kSide; k += 4) {
    const float* from = square + k;
    const __m256 columns_0_1 = _mm256_loadu2_m128(from + 8, from);
    const __m256 columns_2_3 = _mm256_loadu2_m128(from + 24, from + 16);
    const __m256 columns_4_5 = _mm256_loadu2_m128(from + 40, from + 32);
    const __m256 columns_6_7 = _mm256_loadu2_m128(from + 56, from + 48);
    const __m256 early_left = _mm256_unpacklo_ps(columns_0_1, columns_2_3);
    const __m256 early_right = _mm256_unpacklo_ps(columns_4_5, columns_6_7);
    const __m256 late_left = _mm256_unpackhi_ps(columns_0_1, columns_2_3);
    const __m256 late_right = _mm256_unpackhi_ps(columns_4_5, columns_6_7);
    rows[k].lanes = _mm256_shuffle_ps(early_left, early_right, 0x44);
    rows[k + 1].lanes = _mm256_shuffle_ps(early_left, early_right, 0xee);
    rows[k + 2].lanes = _mm256_shuffle_ps(late_left, late_right, 0x44);
    rows[k + 3].lanes = _mm256_shuffle_ps(late_left, late_right, 0xee);
  }
  return rows;
}

[[gnu::target("avx2,fma")]] void multiply_with_vectors(const RowPanels& a, const Panel& b, int squares,
                                                       Products& products) {
  for (std::size_t half = 0; half < a.size(); ++half) {
    VectorSquare sums;
#pragma GCC unroll 8
    for (VectorRow& sum : sums) sum.lanes = _mm256_setzero_ps();
    for (int square = 0; square < squares; ++square) {
      const VectorSquare columns = load_columns(b.squares[square].data());
      const float* factors = a[half].squares[square].data();
#pragma GCC unroll 8
      for (std::size_t k = 0; k < kSide; ++k) {
#pragma GCC unroll 8
        for (std::size_t row = 0; row < kSide; ++row) {
          sums[row].lanes =
              _mm256_fmadd_ps(_mm256_broadcast_ss(factors + row * kSide + k), columns[k].lanes, sums[row].lanes);
        }
      }
    }
#pragma GCC unroll 4
    for (std::size_t row = 0; row < kSide; row += 2) {
      const __m256 upper = sums[row].lanes;
      const __m256 lower = sums[row + 1].lanes;
      _mm256_store_ps(&products.registers[2 * half][4 * row], _mm256_permute2f128_ps(upper, lower, 0x20));
      _mm256_store_ps(&products.registers[2 * half + 1][4 * row], _mm256_permute2f128_ps(upper, lower, 0x31));
    }
  }
}
#endif

template <int Bits, class Decode>
void widen_elements(Panel& panel, int index, const std::uint32_t* core, Decode decode) {
  constexpr int kPerWord = 32 / Bits;
  constexpr int kPerRow = 4 * kPerWord;
  constexpr int kRun = std::min(kPerRow, kSide);
  // Decoding in memory's order vectorises; then each run goes to its square.
  std::array<float, std::size_t{kCoreWords} * kPerWord> values;
  for (int word = 0; word < kCoreWords; ++word) {
    for (int part = 0; part < kPerWord; ++part) {
      values[word * kPerWord + part] = decode(core[word] >> (part * Bits) & static_cast<std::uint32_t>(low_bits(Bits)));
    }
  }
  for (int column = 0; column < kPerRow; column += kRun) {
    const int k = index * kPerRow + column;
    float* to = &panel.squares[k / kSide][k % kSide];
    for (std::ptrdiff_t row = 0; row < kSide; ++row)
      std::memcpy(to + row * kSide, &values[row * kPerRow + column], kRun * sizeof(float));
  }
}

template <int Bits>
void widen_integers(Panel& panel, int index, const std::uint32_t* core, bool is_signed) {
  const std::int32_t sign = is_signed ? 1 << (Bits - 1) : 0;
  widen_elements<Bits>(panel, index, core, [sign](std::uint32_t bits) {
    return static_cast<float>((static_cast<std::int32_t>(bits) ^ sign) - sign);
  });
}

std::array<float, 256> byte_values(const FloatFormat& format) {
  std::array<float, 256> values{};
  for (std::size_t byte = 0; byte < values.size(); ++byte) values[byte] = static_cast<float>(format.decode(byte));
  return values;
}

void widen_halves(Panel& panel, int index, const std::uint32_t* core, bool is_bfloat) {
#ifdef __x86_64__
  static const bool kHasVectors = host_has_vector_units();
  if (kHasVectors) return widen_halves_with_vectors(core, is_bfloat, panel.squares[index].data());
#endif
  widen_elements<16>(panel, index, core,
                     [=](std::uint32_t half) { return is_bfloat ? Bfloat::widen(half) : Half::widen(half); });
}

}  // namespace

void Panel::widen(int index, const std::uint32_t* core, MatrixType type) {
  using enum MatrixType;
  if (type == F16 || type == Bf16) return widen_halves(*this, index, core, type == Bf16);
  if (type == S8 || type == U8) return widen_integers<8>(*this, index, core, type == S8);
  if (type == S4 || type == U4) return widen_integers<4>(*this, index, core, type == S4);
  if (type == Tf32) {
    if (index % 2 == 0) squares[index / 2].fill(0);  // k may end halfway through it
    return widen_elements<32>(*this, index, core, [](std::uint32_t bits) { return as_float(bits & 0xffffe000); });
  }
  static const std::array<std::array<float, 256>, 2> kValues{byte_values(kE4M3), byte_values(kE5M2)};
  widen_elements<8>(*this, index, core,
                    [&values = kValues[type == E4M3 ? 0 : 1]](std::uint32_t byte) { return values[byte]; });
}

void multiply_panels(const RowPanels& a, const Panel& b, int depth, Products& products) {
#ifdef __x86_64__
  static const bool kHasVectors = host_has_vector_units();
  if (kHasVectors) return multiply_with_vectors(a, b, ceil_div(depth, kSide), products);
#endif
  multiply_panels_plainly(a, b, depth, products);
}

void multiply_panels_plainly(const RowPanels& a, const Panel& b, int depth, Products& products) {
  for (int reg = 0; reg < 4; ++reg) {
    for (int lane = 0; lane < kCoreWords; ++lane) {
      const int column = lane % 4 * 2 + reg % 2;
      float sum = 0;
      for (int k = 0; k < depth; ++k) {
        sum = std::fma(a[reg / 2].at(lane / 4, k), b.at(column, k), sum);
      }
      products.registers[reg][lane] = sum;
    }
  }
}

CoreMatrix transposed(const std::uint32_t* core) {
  // Three rounds of interleaving the two halves transpose it, and each is a few vector instructions.
  constexpr std::size_t kHalf = 32;
  std::array<std::uint16_t, 2 * kHalf> elements{};
  std::memcpy(elements.data(), core, sizeof elements);
  for (int round = 0; round < 3; ++round) {
    const auto before = elements;
    for (std::size_t i = 0; i < kHalf; ++i) {
      elements[2 * i] = before[i];
      elements[2 * i + 1] = before[kHalf + i];
    }
  }
  return std::bit_cast<CoreMatrix>(elements);
}

}  // namespace warpsim::exec
