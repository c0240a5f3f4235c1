#pragma once

#ifdef __x86_64__

#include <immintrin.h>

#include <array>
#include <cstdint>

#include "support/host_vectors.hpp"

// GCC 12 takes the intrinsics' own undefined vectors for mistakes, wherever they are inlined.
#if __GNUC__ == 12
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

// The attributes of functions for HostVectors::Avx512 and HostVectors::Avx512Popcount.
#define WARPSIM_AVX512 gnu::target("avx512bw,avx512dq,avx512vl")
#define WARPSIM_AVX512_POPCOUNT gnu::target("avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vpopcntdq")

namespace warpsim::exec::avx512 {

// As __m512i, __m512 and __m512d, which cannot be elements of a std::array.
using Bits [[gnu::vector_size(64)]] = long long;
using Floats [[gnu::vector_size(64)]] = float;
using Doubles [[gnu::vector_size(64)]] = double;

/// For a permutation: the place that each lane is taken from.
template <class Lane>
struct alignas(64) Order {
  std::array<Lane, 64 / sizeof(Lane)> places{};

  template <class PlaceOf>
  explicit constexpr Order(PlaceOf place_of) {
    for (int lane = 0; lane < std::ssize(places); ++lane) places[lane] = static_cast<Lane>(place_of(lane));
  }
};

[[WARPSIM_AVX512]] inline Bits load(const void* from) { return _mm512_loadu_si512(from); }
[[WARPSIM_AVX512]] inline void store(void* to, Bits bits) { _mm512_storeu_si512(to, bits); }
[[WARPSIM_AVX512]] inline Bits shorts(int value) { return _mm512_set1_epi16(static_cast<std::int16_t>(value)); }
[[WARPSIM_AVX512]] inline Bits words(std::uint32_t value) { return _mm512_set1_epi32(static_cast<int>(value)); }

/// Sixteen aligned bytes, four times.
[[WARPSIM_AVX512]] inline Floats in_each_row(const void* from) {
  return _mm512_broadcast_f32x4(_mm_load_ps(static_cast<const float*>(from)));
}

/// Picks 32 of the 64 elements of a core matrix.
[[WARPSIM_AVX512]] inline Bits pick(Bits top, Bits bottom, const Order<std::uint16_t>& order) {
  return _mm512_permutex2var_epi16(top, load(&order), bottom);
}

[[WARPSIM_AVX512]] inline __m256i half_of(Bits bits, int half) {
  return half == 0 ? _mm512_castsi512_si256(bits) : _mm512_extracti64x4_epi64(bits, 1);
}

}  // namespace warpsim::exec::avx512

#endif
