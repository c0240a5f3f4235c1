#pragma once

#include "exec/tensor/aligned_terms.hpp"
#include "exec/tensor/avx512.hpp"

// The loops of an aligned sum that compilers do not vectorise well, for each kind of host. All give the same results.
namespace warpsim::exec::aligned {

/// For the upper rows and the lower, the rank of the even column in a word's low half and of the odd in its high.
using RankPairs = std::array<Lanes<std::uint32_t>, 2>;

struct PlainLoops {
  static void spread(const RowElements& elements, int word, int half, Rows::Slot& slot) {
    for (int row = 0; row < kCoreRows; ++row) elements.place(row, word, half, slot);
  }

  static void split(const CoreMatrix& core, SplitCore& split) {
    for (int i = 0; i < kCoreWords; ++i) split.words[i / 4 % 2][i % 4 * 4 + i / 8] = core[i];
  }

  static void widen_halves(const CoreMatrix& pairs, float* low, float* high) {
    for (int i = 0; i < kCoreWords; ++i) {
      low[i] = Half::widen(pairs[i]);
      high[i] = Half::widen(pairs[i] >> 16);
    }
  }

  static void convert_towards_zero(const Tile<std::int32_t>& integers, Tile<float>& floats) {
    for (int i = 0; i < kTileSums; ++i) {
      // With its 25th digit cleared, an integer rounds down.
      const std::int32_t size = std::abs(integers[i]);
      const std::uint32_t sign = static_cast<std::uint32_t>(integers[i]) & kFloatSign;
      floats[i] = as_float(bits_of(static_cast<float>(size & ~(size >> 24))) | sign);
    }
  }

  template <std::size_t Count>
  static bool any_has(const std::array<std::uint32_t, Count>& words, std::uint32_t bits) {
    std::uint32_t all = 0;
    for (const std::uint32_t word : words) all |= word;
    return (all & bits) != 0;
  }

  /// Of each sum's products.
  static void highest_ranks(const Rows& a, const Columns& b, int slots, RankPairs& highest) {
    for (int half = 0; half < 2; ++half) {
      for (int lane = 0; lane < kCoreWords; ++lane) {
        std::int32_t even = 0;
        std::int32_t odd = 0;
        for (int slot = 0; slot < slots; ++slot) {
          const auto row = static_cast<std::int16_t>(a.slots[slot].ranks[half][lane]);
          const std::uint32_t pair = b.ranks[4 * slot + lane % 4];
          even = std::max(even, row + static_cast<std::int32_t>(pair & 0xffff));
          odd = std::max(odd, row + static_cast<std::int32_t>(pair >> 16));
        }
        highest[half][lane] = rank_pair(even, odd);
      }
    }
  }

  /// Scales each product, truncates it to an integer, and sums those.
  static void sum_products(const Rows& a, const Columns& b, int slots, const Tile<float>& scales,
                           Tile<std::int32_t>& sums) {
    sums = {};
    for (int reg = 0; reg < 4; ++reg) {
      for (int slot = 0; slot < slots; ++slot) {
        for (int row = 0; row < kCoreRows; ++row) {
          for (int pair = 0; pair < 4; ++pair) {
            const int lane = 4 * row + pair;
            const float product = a.slots[slot].values[reg / 2][lane] * b.values[reg % 2][4 * slot + pair];
            sums[reg * kCoreWords + lane] += static_cast<std::int32_t>(product * scales[reg * kCoreWords + lane]);
          }
        }
      }
    }
  }
};

#ifdef __x86_64__

struct Avx2Loops : PlainLoops {
  struct Words {
    __m256i lanes;
  };

  [[gnu::target("avx2")]] static __m256i load(const void* from) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(from));
  }
  [[gnu::target("avx2")]] static void store(void* to, __m256i words) {
    _mm256_storeu_si256(static_cast<__m256i*>(to), words);
  }
  [[gnu::target("avx2")]] static __m256 repeat_four(const void* from) {
    return _mm256_broadcast_ps(static_cast<const __m128*>(from));
  }

  [[gnu::target("avx2")]] static void spread(const RowElements& elements, int word, int half, Rows::Slot& slot) {
    const __m256i choice = _mm256_set1_epi32(word);
    for (int lane = 0; lane < kCoreWords; lane += 8) {
      _mm256_store_ps(&slot.values[half][lane], _mm256_permutevar_ps(_mm256_load_ps(&elements.values[lane]), choice));
      const __m256 ranks = _mm256_castsi256_ps(load(&elements.ranks[lane]));
      store(&slot.ranks[half][lane], _mm256_castps_si256(_mm256_permutevar_ps(ranks, choice)));
    }
  }

  [[gnu::target("avx2")]] static void split(const CoreMatrix& core, SplitCore& split) {
    // Each vector has an even row in its low half and an odd one in its high half.
    const __m256i early_top = _mm256_unpacklo_epi32(load(core.data()), load(&core[8]));
    const __m256i early_bottom = _mm256_unpacklo_epi32(load(&core[16]), load(&core[24]));
    const __m256i late_top = _mm256_unpackhi_epi32(load(core.data()), load(&core[8]));
    const __m256i late_bottom = _mm256_unpackhi_epi32(load(&core[16]), load(&core[24]));
    store_two_words(early_top, early_bottom, 0, split);
    store_two_words(late_top, late_bottom, 8, split);
  }

  [[gnu::target("avx2")]] static void store_two_words(__m256i top, __m256i bottom, int at, SplitCore& split) {
    const __m256i first = _mm256_unpacklo_epi64(top, bottom);
    const __m256i second = _mm256_unpackhi_epi64(top, bottom);
    store(&split.words[0][at], _mm256_permute2x128_si256(first, second, 0x20));
    store(&split.words[1][at], _mm256_permute2x128_si256(first, second, 0x31));
  }

  [[gnu::target("avx2,f16c")]] static void widen_halves(const CoreMatrix& pairs, float* low, float* high) {
    const __m128i order = _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15);
    for (int i = 0; i < kCoreWords; i += 8) {
      const __m256i sorted =
          _mm256_permute4x64_epi64(_mm256_shuffle_epi8(load(&pairs[i]), _mm256_broadcastsi128_si256(order)), 0xd8);
      _mm256_store_ps(low + i, _mm256_cvtph_ps(_mm256_castsi256_si128(sorted)));
      _mm256_store_ps(high + i, _mm256_cvtph_ps(_mm256_extracti128_si256(sorted, 1)));
    }
  }

  [[gnu::target("avx2")]] static void highest_ranks(const Rows& a, const Columns& b, std::size_t slots,
                                                    RankPairs& highest) {
    std::array<Words, 8> best{};
    for (std::size_t slot = 0; slot < slots; ++slot) {
      const __m256i columns = _mm256_castps_si256(repeat_four(&b.ranks[4 * slot]));
#pragma GCC unroll 8
      for (std::size_t i = 0; i < best.size(); ++i) {
        const __m256i ranks = _mm256_add_epi16(columns, load(&a.slots[slot].ranks[i / 4][i % 4 * 8]));
        best[i].lanes = _mm256_max_epi16(best[i].lanes, ranks);
      }
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < best.size(); ++i) store(&highest[i / 4][i % 4 * 8], best[i].lanes);
  }

  [[gnu::target("avx2")]] static void sum_products(const Rows& a, const Columns& b, std::size_t slots,
                                                   const Tile<float>& scales, Tile<std::int32_t>& sums) {
    for (std::size_t reg = 0; reg < 4; ++reg) {
      std::array<Words, 4> totals{};
      for (std::size_t slot = 0; slot < slots; ++slot) {
        const __m256 columns = repeat_four(&b.values[reg % 2][4 * slot]);
#pragma GCC unroll 4
        for (std::size_t i = 0; i < totals.size(); ++i) {
          const __m256 products = _mm256_mul_ps(columns, _mm256_load_ps(&a.slots[slot].values[reg / 2][8 * i]));
          const __m256 scaled = _mm256_mul_ps(products, _mm256_loadu_ps(&scales[reg * kCoreWords + 8 * i]));
          totals[i].lanes = _mm256_add_epi32(totals[i].lanes, _mm256_cvttps_epi32(scaled));
        }
      }
#pragma GCC unroll 4
      for (std::size_t i = 0; i < totals.size(); ++i) store(&sums[reg * kCoreWords + 8 * i], totals[i].lanes);
    }
  }
};

struct Avx512Loops {
  struct Words {
    __m512i lanes;
  };

  [[WARPSIM_AVX512]] static void spread(const RowElements& elements, int word, int half, Rows::Slot& slot) {
    const __m512i choice = _mm512_set1_epi32(word);
    for (int lane = 0; lane < kCoreWords; lane += 16) {
      _mm512_store_ps(&slot.values[half][lane], _mm512_permutevar_ps(_mm512_load_ps(&elements.values[lane]), choice));
      _mm512_store_ps(&slot.ranks[half][lane], _mm512_permutevar_ps(_mm512_load_ps(&elements.ranks[lane]), choice));
    }
  }

  [[WARPSIM_AVX512]] static void split(const CoreMatrix& core, SplitCore& split) {
    const __m512i even = _mm512_setr_epi32(0, 8, 16, 24, 1, 9, 17, 25, 2, 10, 18, 26, 3, 11, 19, 27);
    const __m512i odd = _mm512_add_epi32(even, _mm512_set1_epi32(4));
    const __m512i top = _mm512_loadu_si512(core.data());
    const __m512i bottom = _mm512_loadu_si512(&core[16]);
    _mm512_store_si512(split.words[0].data(), _mm512_permutex2var_epi32(top, even, bottom));
    _mm512_store_si512(split.words[1].data(), _mm512_permutex2var_epi32(top, odd, bottom));
  }

  [[WARPSIM_AVX512]] static void widen_halves(const CoreMatrix& pairs, float* low, float* high) {
    for (int i = 0; i < kCoreWords; i += 16) {
      const __m512i words = _mm512_loadu_si512(&pairs[i]);
      const __m512i upper = _mm512_srli_epi32(words, 16);
      _mm512_store_ps(low + i, _mm512_cvtph_ps(_mm512_cvtepi32_epi16(words)));
      _mm512_store_ps(high + i, _mm512_cvtph_ps(_mm512_cvtepi32_epi16(upper)));
    }
  }

  [[WARPSIM_AVX512]] static void convert_towards_zero(const Tile<std::int32_t>& integers, Tile<float>& floats) {
    for (int i = 0; i < kTileSums; i += 16) {
      const __m512i words = _mm512_loadu_si512(&integers[i]);
      _mm512_storeu_ps(&floats[i], _mm512_cvt_roundepi32_ps(words, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC));
    }
  }

  template <std::size_t Count>
  [[WARPSIM_AVX512]] static bool any_has(const std::array<std::uint32_t, Count>& words, std::uint32_t bits) {
    __m512i all = _mm512_setzero_si512();
    for (std::size_t i = 0; i < Count; i += 16) all = _mm512_or_si512(all, _mm512_loadu_si512(&words[i]));
    return _mm512_test_epi32_mask(all, _mm512_set1_epi32(static_cast<int>(bits))) != 0;
  }

  [[WARPSIM_AVX512]] static void highest_ranks(const Rows& a, const Columns& b, std::size_t slots, RankPairs& highest) {
    std::array<Words, 4> best{};
    for (std::size_t slot = 0; slot < slots; ++slot) {
      const __m512i columns = _mm512_castps_si512(avx512::in_each_row(&b.ranks[4 * slot]));
#pragma GCC unroll 4
      for (std::size_t i = 0; i < best.size(); ++i) {
        const __m512i ranks = _mm512_add_epi16(columns, _mm512_load_si512(&a.slots[slot].ranks[i / 2][i % 2 * 16]));
        best[i].lanes = _mm512_max_epi16(best[i].lanes, ranks);
      }
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < best.size(); ++i) _mm512_storeu_si512(&highest[i / 2][i % 2 * 16], best[i].lanes);
  }

  [[WARPSIM_AVX512]] static void sum_products(const Rows& a, const Columns& b, std::size_t slots,
                                              const Tile<float>& scales, Tile<std::int32_t>& sums) {
    std::array<Words, 8> totals{};
    for (std::size_t slot = 0; slot < slots; ++slot) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < totals.size(); ++i) {
        const std::size_t reg = i / 2;
        const std::size_t lane = i % 2 * 16;
        const __m512 products = _mm512_mul_ps(avx512::in_each_row(&b.values[reg % 2][4 * slot]),
                                              _mm512_load_ps(&a.slots[slot].values[reg / 2][lane]));
        const __m512 scaled = _mm512_mul_ps(products, _mm512_loadu_ps(&scales[reg * kCoreWords + lane]));
        totals[i].lanes = _mm512_add_epi32(totals[i].lanes, _mm512_cvttps_epi32(scaled));
      }
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < totals.size(); ++i) _mm512_storeu_si512(&sums[16 * i], totals[i].lanes);
  }
};

#endif

}  // namespace warpsim::exec::aligned
