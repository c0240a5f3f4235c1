#pragma once

#ifdef __x86_64__

#include <immintrin.h>

#include <array>

#include "support/host_vectors.hpp"

namespace warpsim::exec::avx2 {

// As __m256i and __m256, which cannot be elements of a std::array.
using Bits [[gnu::vector_size(32)]] = long long;
using Floats [[gnu::vector_size(32)]] = float;

/// A core matrix, with a row in each half of a vector.
using Core = std::array<Bits, 4>;

[[WARPSIM_AVX2]] inline Bits load(const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); }
[[WARPSIM_AVX2]] inline void store(void* to, Bits bits) { _mm256_storeu_si256(static_cast<__m256i*>(to), bits); }

/// Eight fp16 or bf16 elements.
[[WARPSIM_AVX2]] inline Floats widened(__m128i elements, bool are_bfloats) {
  if (!are_bfloats) return _mm256_cvtph_ps(elements);
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(elements), 16));
}

/// Exchanges the second and third 64 bits.
[[WARPSIM_AVX2]] inline Bits exchange_middle(Bits bits) { return _mm256_permute4x64_epi64(bits, 0xd8); }

/// In each half, four rows of eight 16-bit elements become eight columns of four, two to a vector.
[[WARPSIM_AVX2]] inline Core transpose_halves(const Core& rows) {
  const Bits early_top = _mm256_unpacklo_epi16(rows[0], rows[1]);
  const Bits early_bottom = _mm256_unpacklo_epi16(rows[2], rows[3]);
  const Bits late_top = _mm256_unpackhi_epi16(rows[0], rows[1]);
  const Bits late_bottom = _mm256_unpackhi_epi16(rows[2], rows[3]);
  return {_mm256_unpacklo_epi32(early_top, early_bottom), _mm256_unpackhi_epi32(early_top, early_bottom),
          _mm256_unpacklo_epi32(late_top, late_bottom), _mm256_unpackhi_epi32(late_top, late_bottom)};
}

}  // namespace warpsim::exec::avx2

#endif
