#pragma once

#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// The program is built for any processor of its kind, and finds out as it runs which vectors this one has.
namespace warpsim {

#ifdef __x86_64__
#define WARPSIM_AVX2 gnu::target("avx2,fma,f16c,bmi,bmi2,popcnt")
#define WARPSIM_HOST_VECTORS WARPSIM_AVX2, gnu::flatten
#define WARPSIM_WIDEST_HOST_VECTORS gnu::target("avx512bw,avx512dq,avx512vl,fma,f16c,bmi,bmi2,popcnt"), gnu::flatten

/// Every processor with these three has F16C, BMI and POPCNT too.
inline bool host_has_vector_units() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}
inline bool host_has_widest_vectors() {
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#else
#define WARPSIM_HOST_VECTORS gnu::flatten
#define WARPSIM_WIDEST_HOST_VECTORS gnu::flatten

inline bool host_has_vector_units() { return true; }
inline bool host_has_widest_vectors() { return false; }
#endif

namespace host_vectors {
template <class Body>
[[gnu::noinline]] auto plain(Body body) {
  return body();
}
template <class Body>
[[WARPSIM_HOST_VECTORS]] auto wide(Body body) {
  return body();
}
template <class Body>
[[WARPSIM_WIDEST_HOST_VECTORS]] auto widest(Body body) {
  return body();
}
}  // namespace host_vectors

/// Calls `body`, which is compiled a second time, with all that it calls, for AVX2.
template <class Body>
auto with_host_vectors(Body body) {
  return host_has_vector_units() ? host_vectors::wide(body) : host_vectors::plain(body);
}
/// And a third time, for AVX-512.
template <class Body>
auto with_widest_host_vectors(Body body) {
  return host_has_widest_vectors() ? host_vectors::widest(body) : with_host_vectors(body);
}

/// Loads repeat part of a vector for nothing, but a compiler that knows what was stored would shuffle registers
/// instead.
template <class T>
void keep_in_memory(T& object) {
  asm("" : "+m"(object));
}

inline constexpr int kWordsComparedAtOnce = 16;

/// Bit i says whether `words[i]` is `wanted`. It takes `count`, 1 to 64, up to a multiple of kWordsComparedAtOnce.
inline std::uint64_t matching_words(const std::uint32_t* words, int count, std::uint32_t wanted) {
  const auto compare = [&](int first) {
    std::uint64_t found = 0;
#ifdef __SSE2__
    // NOLINTBEGIN(portability-simd-intrinsics)
    const auto four = [&](int from) {
      return _mm_cmpeq_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(words + first + from)),
                             _mm_set1_epi32(static_cast<int>(wanted)));
    };
    found = static_cast<unsigned>(
        _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(four(0), four(4)), _mm_packs_epi32(four(8), four(12)))));
    // NOLINTEND(portability-simd-intrinsics)
#else
    for (int i = 0; i < kWordsComparedAtOnce; ++i) found |= std::uint64_t{words[first + i] == wanted} << i;
#endif
    return found;
  };
  std::uint64_t matches = compare(0);
  for (int first = kWordsComparedAtOnce; first < count; first += kWordsComparedAtOnce)
    matches |= compare(first) << first;
  return matches;
}

/// Where the host may lack an instruction for it, std::popcount is a call.
constexpr int count_bits(std::uint64_t mask) {
  mask -= mask >> 1 & 0x5555'5555'5555'5555;
  mask = (mask & 0x3333'3333'3333'3333) + (mask >> 2 & 0x3333'3333'3333'3333);
  return static_cast<int>(((mask + (mask >> 4)) & 0x0f0f'0f0f'0f0f'0f0f) * 0x0101'0101'0101'0101 >> 56);
}

}  // namespace warpsim
