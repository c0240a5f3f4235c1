#include <algorithm>
#include <bit>

#include "exec/integer/integer_semantics.hpp"
#include "exec/integer/truth_table.hpp"
#include "exec/lanewise.hpp"

// Logic, shifts, byte permutations, masks and bit counts.
namespace warpsim::exec {
namespace {

/// A predicate before the result says whether it is not zero, joined with the last operand.
Operation bind_logic(Binder& in) {
  in.require_one_of({"LUT"});
  const std::uint32_t needs_both = all_if(in.take("PAND"));
  const auto nonzero = in.optional_predicate_destination();
  const auto d = in.destination<std::uint32_t>();
  const auto [a, b, c] = in.sources<std::uint32_t, 3>();
  const TruthTable<std::uint32_t> table(in);
  const auto other = in.optional_predicate_source(false);
  if (nonzero.is_discarded()) return lanewise(d, table, a, b, c);
  const auto test = [=](std::uint32_t x, std::uint32_t y, std::uint32_t z, bool p) {
    const std::uint32_t value = table(x, y, z);
    return std::pair(value, ((value | (all_if(p) & ~needs_both)) & (all_if(p) | ~needs_both)) != 0);
  };
  return lanewise(both(d, nonzero), test, a, b, c, other);
}

/// A count of bits, which .W takes modulo the width and which otherwise stops at the width.
class BitCount {
 public:
  BitCount(Binder& in, std::uint32_t width) : kept_(in.take("W") ? width - 1 : ~0U), width_(width) {}
  std::uint32_t operator()(std::uint32_t count) const { return std::min(count & kept_, width_); }

 private:
  std::uint32_t kept_;
  std::uint32_t width_;
};

/// 0 to 32 ones.
std::uint32_t ones(std::uint32_t count) { return ~(~0U << (count & 31)) | all_if(count >= 32); }

/// The 32 bits from `start` on of the words (0, 0, low, high, sign, sign).
Operation fixed_window(Destination<std::uint32_t> d, Source<std::uint32_t> low, Source<std::uint32_t> high,
                       std::uint32_t start, bool is_signed) {
  const auto word = [&](std::uint32_t index) {
    return index == 2 ? low : index == 3 || (index > 3 && is_signed) ? high : Source<std::uint32_t>{};
  };
  const std::uint32_t first = start / 32;
  const auto window = [places = start % 32, lower_spread = first > 3 ? 31 : 0, upper_spread = first > 2 ? 31 : 0](
                          std::uint32_t lower, std::uint32_t upper) {
    return static_cast<std::uint32_t>(static_cast<std::int32_t>(lower) >> lower_spread) >> places |
           static_cast<std::uint32_t>(static_cast<std::int32_t>(upper) >> upper_spread) << 1 << (31 - places);
  };
  return lanewise(d, window, word(first), word(first + 1));
}

/// Shifts the 64 bits of c and a, and keeps one word of them.
Operation bind_funnel_shift(Binder& in) {
  const bool left = in.require_one_of({"L", "R"}) == 0;
  const int type = in.require_one_of({"U32", "S32", "U64", "S64"});
  const BitCount limited(in, type < 2 ? 32 : 64);
  // The result is a window on the words (0, 0, a, c, sign, sign), and this is where it starts before the shift.
  const std::uint32_t origin = in.take("HI") ? 96 : 64;
  const auto d = in.destination<std::uint32_t>();
  const auto [a, count, c] = in.sources<std::uint32_t, 3>();
  if (const std::optional<std::uint32_t> places = count.immediate()) {
    const std::uint32_t start = left ? origin - limited(*places) : origin + limited(*places);
    return fixed_window(d, a, c, start, type % 2 == 1);
  }
  const auto shift = [=, fills = all_if(type % 2 == 1), backwards = all_if(left)](std::uint32_t low, std::uint32_t n,
                                                                                  std::uint32_t high) {
    const std::uint32_t start = origin + ((limited(n) ^ backwards) - backwards);
    const std::uint32_t sign = all_if(high >> 31 != 0) & fills;
    const auto word = [&](std::int32_t index) {
      return (low & all_if(index == 2)) | (high & all_if(index == 3)) | (sign & all_if(index > 3));
    };
    const auto first = static_cast<std::int32_t>(start / 32);
    return word(first) >> (start % 32) | word(first + 1) << 1 << (31 - start % 32);
  };
  return lanewise(d, shift, a, count, c);
}

/// Each four bits of `selector` pick one of eight bytes, and say whether to spread its sign over it.
std::uint32_t permute_bytes(std::uint32_t low, std::uint32_t selector, std::uint32_t high) {
  const auto pick = [&](int place) {
    const std::uint32_t choice = selector >> (4 * place);
    const std::uint32_t byte = choose((choice & 4) == 0, low, high) >> (choice % 4 * 8);
    return (choose((choice & 8) == 0, byte, all_if((byte & 0x80) != 0)) & 0xff) << (8 * place);
  };
  return pick(0) | pick(1) | pick(2) | pick(3);
}

Operation bind_permute(Binder& in) {
  // In a named mode, two bits choose among four selectors.
  static constexpr std::array<std::array<std::uint32_t, 4>, 6> kModes{{{0x3210, 0x4321, 0x5432, 0x6543},
                                                                       {0x5670, 0x6701, 0x7012, 0x0123},
                                                                       {0x0000, 0x1111, 0x2222, 0x3333},
                                                                       {0x3210, 0x3211, 0x3222, 0x3333},
                                                                       {0x0000, 0x1110, 0x2210, 0x3210},
                                                                       {0x1010, 0x3232, 0x1010, 0x3232}}};
  const std::optional<int> mode = in.take_one_of({"F4E", "B4E", "RC8", "ECL", "ECR", "RC16"});
  const auto d = in.destination<std::uint32_t>();
  const auto [a, b, c] = in.sources<std::uint32_t, 3>();
  if (const std::optional<std::uint32_t> fixed = b.immediate(); fixed && !mode && (*fixed & 0x8888) == 0) {
    const auto permute = [selector = *fixed](std::uint32_t x, std::uint32_t z) {
      return permute_bytes(x, selector & 0x7777, z);  // so the compiler knows that no sign is spread
    };
    return lanewise(d, permute, a, c);
  }
  if (!mode) {
    return lanewise(
        d, [](std::uint32_t x, std::uint32_t y, std::uint32_t z) { return permute_bytes(x, y, z); }, a, b, c);
  }
  const auto permute = [selectors = kModes[*mode]](std::uint32_t x, std::uint32_t y, std::uint32_t z) {
    return permute_bytes(x, selectors[y % 4], z);
  };
  return each_lane(d, permute, a, b, c);
}

/// Keeps the lowest b bits of a, and extends their sign.
Operation bind_extend(Binder& in) {
  const BitCount limited(in, 32);
  const std::uint32_t is_signed = all_if(!in.take("U32"));
  const auto d = in.destination<std::uint32_t>();
  const auto [a, b] = in.sources<std::uint32_t, 2>();
  const auto extend = [=](std::uint32_t x, std::uint32_t count) {
    const std::uint32_t kept = ones(limited(count));
    const std::uint32_t sign = (kept ^ kept >> 1) & is_signed;
    return ((x & kept) ^ sign) - sign;
  };
  return lanewise(d, extend, a, b);
}

/// b ones from bit a up.
Operation bind_mask(Binder& in) {
  const BitCount limited(in, 32);
  const auto d = in.destination<std::uint32_t>();
  const auto [a, b] = in.sources<std::uint32_t, 2>();
  const auto mask = [=](std::uint32_t first, std::uint32_t count) {
    return ones(limited(first) + limited(count)) & ~ones(limited(first));
  };
  return lanewise(d, mask, a, b);
}

Operation bind_population_count(Binder& in) {
  const auto d = in.destination<int>();
  return lanewise(d, [](std::uint32_t x) { return std::popcount(x); }, in.source<std::uint32_t>());
}

/// The place of the highest bit that differs from the sign, or with .SH the shift that brings it to the top; else -1.
Operation bind_leading_one(Binder& in) {
  const std::uint32_t is_signed = all_if(!in.take("U32"));
  const int to_place = in.take("SH") ? 0 : 31;
  const auto d = in.destination<int>();
  const auto found = in.optional_predicate_destination();
  const auto find = [=](std::uint32_t x) {
    const std::uint32_t bits = x ^ (all_if(x >> 31 != 0) & is_signed);
    return std::pair(bits == 0 ? -1 : std::countl_zero(bits) ^ to_place, bits != 0);
  };
  return lanewise(both(d, found), find, in.source<std::uint32_t>());
}

Operation bind_reverse(Binder& in) {
  const auto d = in.destination<std::uint32_t>();
  const auto reverse = [](std::uint32_t x) {
    const auto swap = [&](int places, std::uint32_t lower) { x = (x & lower) << places | (x >> places & lower); };
    swap(1, 0x55555555);
    swap(2, 0x33333333);
    swap(4, 0x0f0f0f0f);
    swap(8, 0x00ff00ff);
    return std::rotl(x, 16);
  };
  return lanewise(d, reverse, in.source<std::uint32_t>());
}

}  // namespace

std::span<const Semantics> bit_semantics() {
  static constexpr auto kTable = std::to_array<Semantics>({
      {"LOP3", bind_logic},
      {"ULOP3", bind_logic},
      {"SHF", bind_funnel_shift},
      {"USHF", bind_funnel_shift},
      {"PRMT", bind_permute},
      {"UPRMT", bind_permute},
      {"SGXT", bind_extend},
      {"USGXT", bind_extend},
      {"BMSK", bind_mask},
      {"UBMSK", bind_mask},
      {"POPC", bind_population_count},
      {"UPOPC", bind_population_count},
      {"FLO", bind_leading_one},
      {"UFLO", bind_leading_one},
      {"BREV", bind_reverse},
      {"UBREV", bind_reverse},
  });
  return kTable;
}

}  // namespace warpsim::exec
