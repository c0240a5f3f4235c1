#include "frontend/synthetic/code/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <utility>

#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

/// Dead code and copies are among the ops until later passes take them out.
constexpr int kMaxOps = 4 * kMaxInstructions;

std::string key_of(std::string_view pattern, const std::vector<Words>& sources) {
  std::string key(pattern);
  for (const Words& source : sources) {
    for (const Word& word : source) {
      fmt::format_to(std::back_inserter(key), ";{}{:d}{:d}{}+{}", static_cast<int>(word.kind), word.negated,
                     word.absolute, word.id, word.addend);
    }
  }
  return key;
}

bool is_zero_register(const Words& words) {
  return words.size() <= 2 && std::ranges::all_of(words, [](Word word) { return word.is(0); });
}

bool can_be_literal(const Words& words, LiteralFormat format) {
  if (format == LiteralFormat::None) return false;
  const Word low = words.front();
  if (low.kind == Word::Kind::Constant) {
    return words.size() == 1 || (words.size() == 2 && low.id % 8 == 0 && words[1] == Word::constant(low.id + 4));
  }
  if (!std::ranges::all_of(words, &Word::is_immediate)) return false;
  if (words.size() == 1) return format == LiteralFormat::Integer || std::isnormal(std::bit_cast<float>(low.addend));
  // An instruction has room for only the high half of a double.
  return format == LiteralFormat::Double && low.is(0) &&
         std::isnormal(std::bit_cast<double>(std::uint64_t{words[1].addend} << 32));
}

}  // namespace

std::vector<Words> Builder::compute(std::string_view pattern, const std::vector<int>& widths,
                                    std::vector<Words> sources) {
  std::string key = key_of(pattern, sources);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  Op op{.role = pattern == kMove ? Role::Copy : Role::Compute,
        .pattern = std::string(pattern),
        .sources = std::move(sources)};
  Op& definition = definitions_.emplace_back(op);
  legalise(op);
  const std::size_t depth = depth_for(op.sources);
  for (const int width : widths) op.results.push_back(new_registers(width, depth));
  for_registers(op.results, [&](Word word) { origins_[word.id].definition = &definition; });
  definition.results = op.results;
  remember(std::move(key), op.results, depth);
  place(std::move(op), depth);
  return definition.results;
}

Word Builder::compute(std::string_view pattern, const Words& sources, int width) {
  std::vector<Words> operands;
  operands.reserve(sources.size());
  for (const Word& word : sources) operands.push_back({word});
  return compute(pattern, std::vector{width}, std::move(operands))[0][0];
}

std::vector<Words> Builder::append(Op op, const std::vector<int>& widths) {
  std::string key;
  if (op.role == Role::Load) {
    const Access& access = op.access;
    key = key_of(fmt::format("{}{}.{}.{}", op.pattern, access.array, access.version, access.offset), op.sources);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
  }
  legalise(op);
  for (const int width : widths) op.results.push_back(new_registers(width, depth()));
  std::vector<Words> results = op.results;
  if (op.role == Role::Load) remember(std::move(key), results, depth());
  place(std::move(op), depth());
  return results;
}

Word Builder::special_register(std::string_view name, Facts facts, bool varies) {
  std::string pattern = fmt::format("S2R $0, {}", name);
  if (const auto found = known_.find(pattern); found != known_.end()) return found->second[0][0];
  const Words result = new_registers(1, 0);
  if (varies) mark_varying(result);
  place({.pattern = pattern, .results = {result}}, 0);
  remember(std::move(pattern), {result}, 0);
  return with_facts(result[0], facts);
}

Word Builder::sum(Word a, Word b) {
  if (!a.is_register() || (b.is_register() && b.id < a.id)) std::swap(a, b);
  for (const auto& [product, other] : {std::pair{b, a}, std::pair{a, b}}) {
    const Op* made_by = definition(product);
    // A product that has left the loop is better added than computed again.
    if (made_by == nullptr || depth_for({{product}}) != depth_for({{product, other}})) continue;
    const std::vector<Words>& factors = made_by->sources;
    if (made_by->pattern == kMultiply) return compute("IMAD $0, %0, %1, %2", {factors[0][0], factors[1][0], other});
    if (made_by->pattern == kShiftLeft && factors[1][0].is_immediate()) {
      return compute(fmt::format("LEA $0, %0, %1, {:#x}", factors[1][0].addend), {factors[0][0], other});
    }
    if (made_by->pattern == kAdd && (other.is_register() || factors[1][0].is_register())) {
      return compute("IADD3 $0, %0, %1, %2", {factors[0][0], other, factors[1][0]});
    }
  }
  return compute(kAdd, {a, b});
}

Word Builder::settled(Word word) {
  if (word.is_immediate() || word.addend == 0) return word;
  Word result = with_facts(sum(word.base(), Word::immediate(word.addend)), facts(word));
  result.negated = word.negated;
  result.absolute = word.absolute;
  return result;
}

Word Builder::in_register(Word word) {
  word = settled(word);
  if (word.is_register()) return word;
  Word result = compute(kMove, {word.base().plus(word.addend)});
  result.negated = word.negated;
  result.absolute = word.absolute;
  return result;
}

Words Builder::packed(Words words) {
  if (words.size() == 1) return {in_register(words[0])};
  const Word first = words[0];
  bool is_slice = first.is_register() && (first.id - origins_[first.id].group) % words.size() == 0;
  for (std::uint32_t i = 0; i < words.size(); ++i) {
    words[i].negated = words[i].absolute = false;
    is_slice =
        is_slice && words[i] == Word::of(first.id + i) && origins_[first.id + i].group == origins_[first.id].group;
  }
  std::string key = key_of("pack", {words});
  if (const auto found = known_.find(key); found != known_.end()) {
    words = found->second[0];
  } else if (!is_slice) {
    const std::size_t depth = depth_for({words});
    const Words group = new_registers(static_cast<int>(words.size()), depth);
    for (std::size_t i = 0; i < words.size(); ++i) place(copy_op(group[i].id, words[i], 0), depth);
    remember(std::move(key), {group}, depth);
    words = group;
  }
  words[0].negated = first.negated;
  words[0].absolute = first.absolute;
  return words;
}

void Builder::legalise(Op& op) {
  const LiteralFormat format = traits_of(op).literal;
  bool has_literal = false;
  for (std::size_t slot = op.sources.size(); slot-- > 0;) {
    Words& source = op.sources[slot];
    for (Word& word : source) word = settled(word);
    if (is_zero_register(source)) continue;
    if (!has_literal && (slot > 0 || op.role == Role::Copy) && can_be_literal(source, format)) {
      has_literal = true;
    } else {
      source = packed(source);
    }
  }
}

std::size_t Builder::depth_for(const std::vector<Words>& sources) const {
  std::size_t depth = 0;
  for_registers(sources, [&](Word word) { depth = std::max(depth, origins_[word.id].depth); });
  while (depth + 1 < regions_.size() && !regions_[depth + 1].is_loop) ++depth;
  return depth;
}

Words Builder::new_registers(int width, std::size_t depth) {
  const auto group = static_cast<Register>(origins_.size());
  Words words;
  for (int i = 0; i < std::max(width, 1); ++i) {
    words.push_back(
        Word::of(code_.add_register({width == kPredicate ? RegisterFile::Predicate : RegisterFile::General})));
    origins_.push_back({.depth = depth, .group = group});
  }
  return words;
}

void Builder::place(Op op, std::size_t depth) {
  if (++placed_ > kMaxOps) {
    throw InputError(fmt::format("the kernel needs more than {} instructions; unroll less", kMaxInstructions));
  }
  op.line = line_;
  regions_[depth].ops.push_back(std::move(op));
}

void Builder::remember(std::string key, std::vector<Words> results, std::size_t depth) {
  known_.emplace(key, std::move(results));
  regions_[depth].keys.push_back(std::move(key));
}

const Op* Builder::definition(Word word) const {
  return word.is_register() && word.addend == 0 ? origins_[word.id].definition : nullptr;
}

bool Builder::is_predicate(Word word) const {
  return word.is_register() && code_.registers[word.id].file == RegisterFile::Predicate;
}

Facts Builder::facts(Word word) const {
  if (word.is_immediate()) return {word.addend, std::countr_zero(word.addend)};
  const Facts base = word.is_register() ? origins_[word.id].facts : Facts{};
  const std::uint64_t maximum = std::uint64_t{base.maximum} + word.addend;
  return {static_cast<std::uint32_t>(std::min<std::uint64_t>(maximum, UINT32_MAX)),
          std::min(base.low_zeros, std::countr_zero(word.addend))};
}

Word Builder::with_facts(Word word, Facts facts) {
  if (word.is_register() && word.addend == 0) {
    Facts& known = origins_[word.id].facts;
    known = {std::min(known.maximum, facts.maximum), std::max(known.low_zeros, std::min(facts.low_zeros, 32))};
  }
  return word;
}

void Builder::mark_varying(const Words& words) {
  for (const Word& word : words) code_.registers[word.id].varies = true;
}

int Builder::new_construct() {
  code_.divergent.push_back(false);
  return static_cast<int>(code_.divergent.size()) - 1;
}

Register Builder::new_merged_register(int construct) {
  const Register merged = new_registers(1, 0)[0].id;
  code_.registers[merged].merges = construct;
  return merged;
}

void Builder::write_merged(Register merged, Word word) { place(copy_op(merged, settled(word), 0), depth()); }

Word Builder::read_merged(Register merged) {
  const Word value = new_registers(1, depth())[0];
  place(copy_op(value.id, Word::of(merged), 0), depth());
  return value;
}

void Builder::mark(Role role, int construct, Word predicate) {
  Op marker{.role = role, .construct = construct};
  if (!predicate.is(1)) marker.sources = {{predicate}};
  place(std::move(marker), depth());
}

void Builder::open(bool is_loop, std::vector<Op> ops) { regions_.push_back({is_loop, std::move(ops)}); }

std::vector<Op> Builder::close() {
  Region region = std::move(regions_.back());
  regions_.pop_back();
  for (const std::string& key : region.keys) known_.erase(key);
  return std::move(region.ops);
}

void Builder::splice(std::vector<Op> ops) { std::ranges::move(ops, std::back_inserter(regions_.back().ops)); }

}  // namespace warpsim::synthetic
