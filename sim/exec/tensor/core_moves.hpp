#pragma once

#include <cstring>

#include "exec/operation.hpp"
#include "exec/tensor/avx2.hpp"
#include "exec/tensor/avx512.hpp"
#include "exec/tensor/panel.hpp"

// Moves of whole core matrices, for each kind of host. `gather` takes eight rows from their offsets in shared memory.
namespace warpsim::exec {

struct PlainMoves {
  template <class Body>
  static Operation operation(Body body) {
    return Operation::vectorised(body);
  }

  static void gather(const std::byte* shared, const std::uint32_t* offsets, bool transposes, std::uint32_t* to) {
    CoreMatrix core;
    for (std::size_t row = 0; row < kCoreRows; ++row) std::memcpy(&core[4 * row], shared + offsets[row], kCoreRowBytes);
    store_lanes(to, (transposes ? transposed(core.data()) : core).data(), ~0U);
  }

  static void transpose(const std::uint32_t* from, std::uint32_t* to) { store_lanes(to, transposed(from).data(), ~0U); }
};

#ifdef __x86_64__
// These write registers in the vectors that the products read: a host cannot forward narrower stores to those loads.
struct Avx2Moves : PlainMoves {
  [[WARPSIM_AVX2]] static void gather(const std::byte* shared, const std::uint32_t* offsets, bool transposes,
                                      std::uint32_t* to) {
    const auto row = [&](std::size_t index) { return reinterpret_cast<const __m128i*>(shared + offsets[index]); };
    avx2::Core rows;
    if (transposes) {
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = _mm256_loadu2_m128i(row(i + 4), row(i));
      rows = avx2::transpose_halves(rows);
      for (avx2::Bits& pair : rows) pair = avx2::exchange_middle(pair);
    } else {
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = _mm256_loadu2_m128i(row(2 * i + 1), row(2 * i));
    }
    for (std::size_t i = 0; i < rows.size(); ++i) avx2::store(to + 8 * i, rows[i]);
  }

  [[WARPSIM_AVX2]] static void transpose(const std::uint32_t* from, std::uint32_t* to) {
    static constexpr std::array<std::uint32_t, kCoreRows> kRows{0, 16, 32, 48, 64, 80, 96, 112};
    gather(reinterpret_cast<const std::byte*>(from), kRows.data(), true, to);
  }
};

struct WideMoves {
  template <class Body>
  static Operation operation(Body body) {
    return Operation::of([body](Warp& warp) { run(body, warp); });
  }

  [[WARPSIM_AVX512]] static void gather(const std::byte* shared, const std::uint32_t* offsets, bool transposes,
                                        std::uint32_t* to) {
    write(four_rows(shared, offsets), four_rows(shared, offsets + 4), transposes, to);
  }

  [[WARPSIM_AVX512]] static void transpose(const std::uint32_t* from, std::uint32_t* to) {
    write(avx512::load(from), avx512::load(from + kCoreWords / 2), true, to);
  }

 private:
  using Bits = avx512::Bits;

  template <class Body>
  [[WARPSIM_AVX512, gnu::flatten]] static void run(const Body& body, Warp& warp) {
    body(warp);
  }

  static __m128i row_at(const std::byte* bytes) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)); }

  [[WARPSIM_AVX512]] static Bits four_rows(const std::byte* shared, const std::uint32_t* offsets) {
    Bits rows = _mm512_castsi128_si512(row_at(shared + offsets[0]));
    rows = _mm512_inserti32x4(rows, row_at(shared + offsets[1]), 1);
    rows = _mm512_inserti32x4(rows, row_at(shared + offsets[2]), 2);
    return _mm512_inserti32x4(rows, row_at(shared + offsets[3]), 3);
  }

  [[WARPSIM_AVX512]] static void write(Bits top, Bits bottom, bool transposes, std::uint32_t* to) {
    static constexpr avx512::Order<std::uint16_t> kLeft([](int i) { return i % 8 * 8 + i / 8; });
    static constexpr avx512::Order<std::uint16_t> kRight([](int i) { return i % 8 * 8 + i / 8 + 4; });
    avx512::store(to, transposes ? avx512::pick(top, bottom, kLeft) : top);
    avx512::store(to + kCoreWords / 2, transposes ? avx512::pick(top, bottom, kRight) : bottom);
  }
};
#endif

}  // namespace warpsim::exec
