#include "frontend/synthetic/lowering/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "frontend/synthetic/lowering/arithmetic.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

constexpr int kWidestAccess = 16;
constexpr std::int64_t kOffsetRange = 1 << 23;

std::string_view space_suffix(MemorySpace space) {
  if (space == MemorySpace::Global) return "G.E";
  return space == MemorySpace::Shared ? "S" : "L";
}

std::string size_suffix(int bytes, bool extends_sign) {
  if (bytes == 4) return "";
  return bytes > 4 ? fmt::format(".{}", 8 * bytes) : fmt::format(".{}{}", extends_sign ? 'S' : 'U', 8 * bytes);
}

std::string_view atomic_type_suffix(std::string_view operation, Type type) {
  if (operation == "ADD" && type.is_real()) return type == kFloat ? ".F32.FTZ.RN" : ".F64.RN";
  if ((operation == "MIN" || operation == "MAX") && type.is_signed()) return type == kInt ? ".S32" : ".S64";
  return type.words() == 2 ? ".64" : "";
}

void expect_writable(const Pointer& pointer) {
  if (pointer.is_const) throw InputError(fmt::format("'{}' is const, so it cannot be written", pointer.name));
}

}  // namespace

const Pointer& pointer_of(const Value& value) {
  if (!value.pointer)
    throw InputError(fmt::format("expected an address, such as &a[i], but this is {}", type_name(value.type)));
  return *value.pointer;
}

int Memory::new_array() {
  written_at_.push_back(0);
  return static_cast<int>(written_at_.size()) - 1;
}

Value Memory::advanced(Value pointer, const Value& index) {
  Pointer place = pointer_of(pointer);
  expect_number(index);
  if (index.type.is_real() || index.type.is_vector()) {
    throw InputError(fmt::format("an index is an integer, not {}", type_name(index.type)));
  }
  std::uint32_t stride = pointer.type.bytes();
  for (std::size_t i = 1; i < place.extents.size(); ++i) stride *= static_cast<std::uint32_t>(place.extents[i]);
  const Word step = Word::immediate(stride);
  Word low = convert(builder_, index, kInt).words[0];
  if (place.space != MemorySpace::Global) {
    pointer.words[0] = add(builder_, pointer.words[0], multiply(builder_, low, step));
    return pointer;
  }
  if (index.type.words() == 2) {
    const Words wide = builder_.compute("IMAD.WIDE.U32 $0, %0, %1, %2", {2}, {{low}, {step}, pointer.words})[0];
    pointer.words = {wide[0], add(builder_, wide[1], multiply(builder_, index.words[1], step))};
    return pointer;
  }
  const std::int64_t offset = place.offset + std::int64_t{static_cast<std::int32_t>(low.addend)} * stride;
  if (std::abs(offset) < kOffsetRange) {
    place.offset = offset;
    low.addend = 0;
  }
  if (!low.is(0)) pointer.words = builder_.compute("IMAD.WIDE $0, %0, %1, %2", {2}, {{low}, {step}, pointer.words})[0];
  pointer.pointer = place;
  return pointer;
}

Op Memory::access(Role role, const Value& pointer, int skip, int bytes) {
  const Pointer& place = pointer_of(pointer);
  Op op{.role = place.is_volatile ? Role::Ordered : role, .pattern = "[%0.64@]", .sources = {pointer.words}};
  op.access = {place.space, place.array, std::max(forgotten_at_, written_at_[place.array]),
               static_cast<int>(place.offset) + skip, bytes};
  if (place.space == MemorySpace::Global) return op;
  Word& base = op.sources[0][0];
  if (const auto offset = static_cast<std::int32_t>(base.addend); offset > -kOffsetRange && offset < kOffsetRange) {
    op.access.offset += offset;
    base.addend = 0;
  }
  op.access.base_is_16_aligned = builder_.facts(base).low_zeros >= 4;
  op.pattern = "[%0@]";
  const Op* made_by = builder_.definition(base);
  if (place.space != MemorySpace::Shared || made_by == nullptr || made_by->pattern != kShiftLeft) return op;
  if (const Word count = made_by->sources[1][0]; count.is(2) || count.is(3) || count.is(4)) {
    op.pattern = fmt::format("[%0.X{}@]", 1 << count.addend);
    base = made_by->sources[0][0];
  }
  return op;
}

Value Memory::load(const Value& pointer, bool bypasses_l1) {
  const Pointer& place = pointer_of(pointer);
  const Type type = pointer.type;
  const bool is_strong = place.space == MemorySpace::Global && (bypasses_l1 || place.is_volatile);
  const int bytes = std::min(type.bytes(), kWidestAccess);
  Value value{type};
  for (int skip = 0; skip < type.bytes(); skip += bytes) {
    Op op = access(bypasses_l1 ? Role::Ordered : Role::Load, pointer, skip, bytes);
    op.polls = op.role == Role::Ordered;
    op.pattern = fmt::format("LD{}{}{} $0, {}", space_suffix(place.space),
                             size_suffix(bytes, type.is_signed() && !type.is_vector()), is_strong ? ".STRONG.GPU" : "",
                             op.pattern);
    const Words words = builder_.append(std::move(op), {ceil_div(bytes, 4)})[0];
    value.words.insert(value.words.end(), words.begin(), words.end());
  }
  if (place.space == MemorySpace::Local) builder_.mark_varying(value.words);
  if (bytes < 4 && !type.is_signed()) builder_.with_facts(value.words[0], {bytes == 1 ? 0xffU : 0xffffU});
  return value;
}

void Memory::store(const Value& pointer, const Value& value) {
  const Pointer& place = pointer_of(pointer);
  expect_writable(place);
  const Words words = convert(builder_, value, pointer.type).words;
  const int bytes = std::min(pointer.type.bytes(), kWidestAccess);
  for (int skip = 0; skip < pointer.type.bytes(); skip += bytes) {
    Op op = access(Role::Store, pointer, skip, bytes);
    op.pattern = fmt::format("ST{}{}{} {}, %1", space_suffix(place.space), size_suffix(bytes, false),
                             place.space == MemorySpace::Global && place.is_volatile ? ".STRONG.GPU" : "", op.pattern);
    const auto first = words.begin() + skip / 4;
    op.sources.emplace_back(first, first + ceil_div(bytes, 4));
    builder_.append(std::move(op));
  }
  written_at_[place.array] = ++version_;
}

Words Memory::atomic(std::string_view operation, const Value& pointer, const std::vector<Value>& operands,
                     bool wants_old) {
  const Pointer& place = pointer_of(pointer);
  expect_writable(place);
  const bool is_global = place.space == MemorySpace::Global;
  const bool returns = wants_old || operation == "CAS" || operation == "EXCH";
  Op op = access(returns ? Role::Ordered : Role::Store, pointer, 0, pointer.type.bytes());
  const std::string modifiers = fmt::format("{}{}", operation, atomic_type_suffix(operation, pointer.type));
  const std::string rest = fmt::format("{}, %1{}", op.pattern, operands.size() == 2 ? ", %2" : "");
  if (is_global) {
    op.pattern = returns ? fmt::format("ATOMG.E.{}.STRONG.GPU PT, $0, {}", modifiers, rest)
                         : fmt::format("RED.E.{}.STRONG.GPU {}", modifiers, rest);
  } else {
    op.pattern = fmt::format("ATOMS.{} {}, {}", modifiers, returns ? "$0" : "RZ", rest);
  }
  op.polls = wants_old && atomics_poll;
  for (const Value& operand : operands) op.sources.push_back(convert(builder_, operand, pointer.type).words);
  written_at_[place.array] = ++version_;
  if (!returns) {
    builder_.append(std::move(op));
    return {};
  }
  Words old = builder_.append(std::move(op), {pointer.type.words()})[0];
  builder_.mark_varying(old);
  return old;
}

Words Memory::load_matrices(const Value& pointer, bool transposed) {
  Op op = access(Role::Load, pointer, 0, kWidestAccess);
  // This instruction cannot scale its address.
  op.sources[0] = {pointer.words[0].base()};
  op.pattern = fmt::format("LDSM.16.{}.4 $0, [%0@]", transposed ? "MT88" : "M88");
  return builder_.append(std::move(op), {4})[0];
}

}  // namespace warpsim::synthetic
