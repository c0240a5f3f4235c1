#include "exec/tensor/wide_products.hpp"

#include <type_traits>

#include "exec/tensor/avx512.hpp"
#include "exec/tensor/half_products.hpp"

// A vector of sums is eight rows by two columns. A `step` along k is one float, or two 8-bit integers.
namespace warpsim::exec {

#ifdef __x86_64__
namespace wide {
namespace {

using namespace avx512;

/// The orders that a core matrix is widened into, a vector at a time, if each row has `Steps` in `Lane`s.
template <class Lane, int Steps = kCoreRowBytes / sizeof(Lane)>
struct Layouts {
  /// For A: each row's two steps side by side.
  static constexpr int by_rows(int i) { return i % 16 / 2 * Steps + i / 16 * 2 + i % 2; }
  /// For B: each step's even columns, then its odd.
  static constexpr int by_steps(int i) { return (i % 4 * 2 + i % 8 / 4) * Steps + i / 8; }

  static constexpr int kLanes = 64 / sizeof(Lane);
  using Halves = std::array<Order<Lane>, 2>;
  static constexpr Halves kOfA{Order<Lane>(by_rows), Order<Lane>([](int i) { return by_rows(i + kLanes); })};
  static constexpr Halves kOfB{Order<Lane>(by_steps), Order<Lane>([](int i) { return by_steps(i + kLanes); })};
};

template <MatrixType Type>
struct Factor {
  using Lane = std::conditional_t<Type == MatrixType::Tf32, std::uint32_t, std::uint16_t>;
  using Layout = Layouts<Lane>;
  static constexpr int kVectors = kCoreRowBytes / sizeof(Lane) / 2;

  /// Fills kVectors, with 32 bits for each step.
  [[WARPSIM_AVX512]] static void widen(const std::uint32_t* core, const typename Layout::Halves& layout,
                                       Bits* vectors) {
    const Bits top = load(core);
    const Bits bottom = load(core + kCoreWords / 2);
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i) {
      if constexpr (Type == MatrixType::Tf32) {
        vectors[i] = _mm512_permutex2var_epi32(top, load(&layout[i]), bottom) & words(0xffffe000);
      } else {
        vectors[i] = widened(half_of(pick(top, bottom, layout[i / 2]), i % 2));
      }
    }
  }

  [[WARPSIM_AVX512]] static Bits widened(__m256i steps) {
    if (Type == MatrixType::F16) return _mm512_castps_si512(_mm512_cvtph_ps(steps));
    if (Type == MatrixType::Bf16) return _mm512_slli_epi32(_mm512_cvtepu16_epi32(steps), 16);
    return Type == MatrixType::S8 ? _mm512_cvtepi8_epi16(steps) : _mm512_cvtepu8_epi16(steps);
  }
};

template <bool AreIntegers>
[[WARPSIM_AVX512]] Floats multiply_add(Floats a, Floats b, Floats sum) {
  if (!AreIntegers) return _mm512_fmadd_ps(a, b, sum);
  const Bits products = _mm512_madd_epi16(_mm512_castps_si512(a), _mm512_castps_si512(b));
  return _mm512_castsi512_ps(_mm512_add_epi32(_mm512_castps_si512(sum), products));
}

/// For the upper rows and the lower: columns 0 and 2, 4 and 6, 1 and 3, 5 and 7.
using Sums = std::array<std::array<Floats, 4>, 2>;

/// Half of one of Products::registers.
[[WARPSIM_AVX512]] Floats register_half(const Sums& sums, int reg, int half) {
  static constexpr std::array kInterleaved{Order<std::uint64_t>([](int i) { return i % 2 * 8 + i / 2; }),
                                           Order<std::uint64_t>([](int i) { return i % 2 * 8 + i / 2 + 4; })};
  const Floats* pair = &sums[reg / 2][reg % 2 * 2];
  return _mm512_castpd_ps(
      _mm512_permutex2var_pd(_mm512_castps_pd(pair[0]), load(&kInterleaved[half]), _mm512_castps_pd(pair[1])));
}

template <MatrixType Sum>
[[WARPSIM_AVX512]] Bits added(Bits addends, Floats terms, bool saturates) {
  if constexpr (Sum == MatrixType::F32) {
    const Floats totals = _mm512_castsi512_ps(addends) + terms;
    return _mm512_mask_mov_epi32(_mm512_castps_si512(totals), _mm512_cmpunord_ps_mask(totals, totals),
                                 words(kFloatNan));
  } else {
    const Bits integers = _mm512_castps_si512(terms);
    const Bits totals = _mm512_add_epi32(addends, integers);
    if (!saturates) return totals;
    const __mmask16 overflows = _mm512_movepi32_mask((totals ^ addends) & (totals ^ integers));
    return _mm512_mask_add_epi32(totals, overflows, words(0x7fffffff), _mm512_srli_epi32(integers, 31));
  }
}

/// Sixteen halves, in the low bits of words.
[[WARPSIM_AVX512]] Bits added_halves(Bits addends, Floats terms) {
  const Floats totals = _mm512_cvtph_ps(_mm512_cvtepi32_epi16(addends)) + terms;
  const Bits halves = _mm512_cvtepu16_epi32(_mm512_cvtps_ph(totals, _MM_FROUND_TO_NEAREST_INT));
  return _mm512_mask_mov_epi32(halves, _mm512_cmpunord_ps_mask(totals, totals), words(kHalfNan));
}

template <MatrixType Sum>
[[WARPSIM_AVX512]] void accumulate(const Warp& warp, const Sums& sums, const Accumulator& accumulator, int tile) {
  constexpr int kRegisters = Sum == MatrixType::F16 ? 2 : 4;
  const CoreSequence from = cores_to_read(warp, accumulator.addend).from(tile * kRegisters);
  const WritableCores to = cores_to_write(warp, accumulator.result).from(tile * kRegisters);
  std::array<Bits, std::size_t{2} * kRegisters> results;
#pragma GCC unroll 8
  for (int i = 0; i < 2 * kRegisters; ++i) {
    const Bits addends = load(from[i / 2] + i % 2 * 16);
    if constexpr (Sum == MatrixType::F16) {
      const Bits odd = added_halves(_mm512_srli_epi32(addends, 16), register_half(sums, i / 2 * 2 + 1, i % 2));
      results[i] = added_halves(addends, register_half(sums, i / 2 * 2, i % 2)) | _mm512_slli_epi32(odd, 16);
    } else {
      results[i] = added<Sum>(addends, register_half(sums, i / 2, i % 2), accumulator.saturates);
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < 2 * kRegisters; ++i) store(to[i / 2] + i % 2 * 16, results[i]);
}

template <MatrixType TypeOfA, MatrixType TypeOfB, int Cores>
[[WARPSIM_AVX512, gnu::flatten]] void add_products(const Warp& warp, CoreSequence a, CoreSequence b,
                                                   const Accumulator& accumulator, int tile) {
  using A = Factor<TypeOfA>;
  using B = Factor<TypeOfB>;
  constexpr bool kAreIntegers = kMatrixTypeBits[TypeOfA] == 8;
  alignas(64) std::array<Bits, std::size_t{Cores} * B::kVectors> columns;
  for (int core = 0; core < Cores; ++core) B::widen(b[core], B::Layout::kOfB, &columns[core * B::kVectors]);
  keep_in_memory(columns);

  Sums sums{};
#pragma GCC unroll 2
  for (int core = 0; core < Cores; ++core) {
    std::array<std::array<Bits, A::kVectors>, 2> rows;
    for (int half = 0; half < 2; ++half) A::widen(a[2 * core + half], A::Layout::kOfA, rows[half].data());
#pragma GCC unroll 8
    for (int step = 0; step < 2 * A::kVectors; ++step) {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        const Floats two_steps = _mm512_castsi512_ps(rows[i % 2][step / 2]);
        const Floats factors = step % 2 == 0 ? _mm512_moveldup_ps(two_steps) : _mm512_movehdup_ps(two_steps);
        const Bits pair = _mm512_set1_epi64(columns[core * B::kVectors + step / 2][step % 2 * 4 + i / 2]);
        sums[i % 2][i / 2] = multiply_add<kAreIntegers>(factors, _mm512_castsi512_ps(pair), sums[i % 2][i / 2]);
      }
    }
  }

  if (TypeOfA == MatrixType::F16 && accumulator.type == MatrixType::F16)
    return accumulate<MatrixType::F16>(warp, sums, accumulator, tile);
  accumulate<kAreIntegers ? MatrixType::S32 : MatrixType::F32>(warp, sums, accumulator, tile);
}

template <MatrixType TypeOfA, MatrixType TypeOfB = TypeOfA>
AddWideProducts for_depth(const MatrixForm& form) {
  const bool is_short = form.k * kMatrixTypeBits[TypeOfA] == 8 * kCoreRowBytes;
  return is_short ? &add_products<TypeOfA, TypeOfB, 1> : &add_products<TypeOfA, TypeOfB, 2>;
}

}  // namespace
}  // namespace wide
#endif

AddWideProducts find_wide_products([[maybe_unused]] const MatrixForm& form, [[maybe_unused]] HostVectors vectors) {
#ifdef __x86_64__
  using enum MatrixType;
  using wide::for_depth;
  if (vectors == HostVectors::Plain || form.sparse || form.m != 16 || form.k < Panel::kSide) return nullptr;
  if (vectors == HostVectors::Avx2) return form.a == F16 || form.a == Bf16 ? half_products_for(form) : nullptr;
  if (form.a == F16) return for_depth<F16>(form);
  if (form.a == Bf16) return for_depth<Bf16>(form);
  if (form.a == Tf32) return for_depth<Tf32>(form);
  if (form.a == S8) return form.b == S8 ? for_depth<S8>(form) : for_depth<S8, U8>(form);
  if (form.a == U8) return form.b == U8 ? for_depth<U8>(form) : for_depth<U8, S8>(form);
#endif
  return nullptr;
}

}  // namespace warpsim::exec
