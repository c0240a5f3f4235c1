#include "exec/tensor/half_products.hpp"

#ifdef __x86_64__

#include "exec/tensor/avx2.hpp"

// A vector of sums is two rows by four even or odd columns, as the registers hold them.
namespace warpsim::exec {
namespace halves {
namespace {

using namespace avx2;

/// The eight elements in one half of a vector.
template <MatrixType Type>
[[WARPSIM_AVX2]] Floats widened(Bits bits, int half) {
  const __m128i elements = half == 0 ? _mm256_castsi256_si128(bits) : _mm256_extracti128_si256(bits, 1);
  return avx2::widened(elements, Type == MatrixType::Bf16);
}

/// Eight steps of B along k: the even columns of each, then the odd.
using Columns = std::array<std::array<float, kCoreWords>, 2>;

template <MatrixType Type>
[[WARPSIM_AVX2]] void widen_columns(const std::uint32_t* core, Columns& columns) {
  const Core steps = transpose_halves({load(core), load(core + 8), load(core + 16), load(core + 24)});
#pragma GCC unroll 8
  for (std::size_t i = 0; i < 8; ++i) _mm256_storeu_ps(&columns[i % 2][i / 2 * 8], widened<Type>(steps[i / 2], i % 2));
}

/// For eight rows: the even columns, then the odd.
using Sums = std::array<std::array<Floats, 4>, 2>;

/// `rows` have four steps of A each, from `first` on.
template <int Step = 0>
[[WARPSIM_AVX2]] void add_steps(const std::array<Floats, 4>& rows, const Columns& b, std::size_t first, Sums& sums) {
  const Floats even = _mm256_broadcast_ps(reinterpret_cast<const __m128*>(&b[0][4 * (first + Step)]));
  const Floats odd = _mm256_broadcast_ps(reinterpret_cast<const __m128*>(&b[1][4 * (first + Step)]));
#pragma GCC unroll 4
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Floats factors = _mm256_permute_ps(rows[i], Step * 0x55);
    sums[0][i] = _mm256_fmadd_ps(factors, even, sums[0][i]);
    sums[1][i] = _mm256_fmadd_ps(factors, odd, sums[1][i]);
  }
  if constexpr (Step < 3) add_steps<Step + 1>(rows, b, first, sums);
}

template <MatrixType Type, int Cores>
[[WARPSIM_AVX2, gnu::flatten]] void add_products(const Warp& warp, CoreSequence a, CoreSequence b,
                                                 const Accumulator& accumulator, int tile) {
  alignas(32) std::array<Columns, Cores> columns;
  for (int core = 0; core < Cores; ++core) widen_columns<Type>(b[core], columns[core]);

  Products products;
#pragma GCC unroll 1
  for (int half = 0; half < 2; ++half) {
    keep_in_memory(columns);
    Sums sums{};
#pragma GCC unroll 4
    for (int group = 0; group < 2 * Cores; ++group) {
      std::array<Floats, 4> rows;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < rows.size(); ++i)
        rows[i] = widened<Type>(exchange_middle(load(a[group / 2 * 2 + half] + 8 * i)), group % 2);
      add_steps(rows, columns[group / 2], std::size_t{4} * (group % 2), sums);
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i)
      _mm256_store_ps(&products.registers[std::size_t{2} * half + i / 4][i % 4 * 8], sums[i / 4][i % 4]);
  }
  accumulator.add(warp, tile, products);
}

template <MatrixType Type>
AddWideProducts for_depth(int depth) {
  return depth == Panel::kSide ? &add_products<Type, 1> : &add_products<Type, 2>;
}

}  // namespace
}  // namespace halves

AddWideProducts half_products_for(const MatrixForm& form) {
  using enum MatrixType;
  return form.a == F16 ? halves::for_depth<F16>(form.k) : halves::for_depth<Bf16>(form.k);
}

}  // namespace warpsim::exec

#endif
