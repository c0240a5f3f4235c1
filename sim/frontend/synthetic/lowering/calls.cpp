#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <utility>

#include "frontend/synthetic/lowering/arithmetic.hpp"
#include "frontend/synthetic/lowering/functions.hpp"
#include "frontend/synthetic/lowering/lowering.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

constexpr auto kMathFunctions = std::to_array<std::pair<std::string_view, std::size_t>>({
    {"min", 2},   {"max", 2},  {"fmin", 2},  {"fmax", 2}, {"abs", 1},  {"fabs", 1},  {"fma", 3},
    {"floor", 1}, {"ceil", 1}, {"trunc", 1}, {"rint", 1}, {"sqrt", 1}, {"rsqrt", 1}, {"exp", 1},
    {"exp2", 1},  {"log", 1},  {"log2", 1},  {"pow", 2},  {"sin", 1},  {"cos", 1},   {"tanh", 1},
});

/// Finds exp by the names exp, expf and __expf.
const std::pair<std::string_view, std::size_t>* find_math_function(std::string_view name) {
  if (name.starts_with("__") && name.ends_with('f')) name.remove_prefix(2);
  if (name.ends_with('f')) name.remove_suffix(1);
  const auto* found = std::ranges::find_if(kMathFunctions, [name](const auto& entry) { return entry.first == name; });
  return found == kMathFunctions.end() ? nullptr : found;
}

std::string in_capitals(std::string_view text) {
  std::string capitals(text);
  for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));
  return capitals;
}

Word exchange(Builder& builder, std::string pattern, std::vector<Words> sources) {
  const Words result =
      builder.append({.role = Role::Collective, .pattern = std::move(pattern), .sources = std::move(sources)}, {1})[0];
  builder.mark_varying(result);
  return result[0];
}

}  // namespace

struct Lowering::Builtin {
  std::vector<std::string_view> names;
  std::size_t least_arguments;
  std::size_t most_arguments;
  std::optional<Value> (Lowering::*lower)(const Call&);
};

const std::vector<Lowering::Builtin>& Lowering::builtins() {
  static const std::vector<Builtin> kBuiltins{
      {{"atomicAdd", "atomicSub", "atomicMin", "atomicMax", "atomicAnd", "atomicOr", "atomicXor", "atomicExch"},
       2,
       2,
       &Lowering::call_atomic},
      {{"atomicCAS"}, 3, 3, &Lowering::call_atomic},
      {{"__shfl_sync", "__shfl_up_sync", "__shfl_down_sync", "__shfl_xor_sync"}, 3, 4, &Lowering::call_shuffle},
      {{"__ballot_sync", "__any_sync", "__all_sync"}, 2, 2, &Lowering::call_vote},
      {{"__syncthreads", "__threadfence", "__threadfence_block", "clock"}, 0, 0, &Lowering::call_synchronisation},
      {{"__syncwarp"}, 0, 1, &Lowering::call_synchronisation},
      {{"__nanosleep"}, 1, 1, &Lowering::call_synchronisation},
      {{"mma", "mma_transposed"}, 5, 5, &Lowering::call_mma},
      {{"__lane"}, 0, 0, &Lowering::call_internal},
      {{"__ldg", "__ldcg", "__transpose_matrix"}, 1, 1, &Lowering::call_internal},
      {{"__mulhi", "__umulhi", "__same_bits", "__load_matrices"}, 2, 2, &Lowering::call_internal},
      {{"__store_pair"}, 3, 3, &Lowering::call_internal},
  };
  return kBuiltins;
}

std::optional<Value> Lowering::call(const Expression& expression, bool wants_result) {
  const std::string& name = expression.text;
  Arguments arguments;
  arguments.reserve(expression.operands.size());
  for (const Expression& operand : expression.operands) arguments.push_back(evaluate(operand));
  point_at(expression.column);
  if (const auto* math = find_math_function(name)) {
    expect_arguments(name, arguments.size(), math->second, math->second);
    if (math->first == "fma") return multiply_add(builder_, arguments[0], arguments[1], arguments[2]);
    const bool is_single = name.ends_with('f');
    return for_components(builder_, arguments, [&](Arguments scalars) {
      for (Value& scalar : scalars) scalar = is_single ? convert(builder_, scalar, kFloat) : scalar;
      return call_math(math->first, scalars);
    });
  }
  if (auto value = call_cast(builder_, name, arguments)) return value;
  if (auto value = call_primitive(builder_, name, arguments)) return value;
  for (const Builtin& builtin : builtins()) {
    if (std::ranges::find(builtin.names, name) == builtin.names.end()) continue;
    expect_arguments(name, arguments.size(), builtin.least_arguments, builtin.most_arguments);
    return (this->*builtin.lower)({name, std::move(arguments), wants_result});
  }
  if (library().contains(name)) return call_library(name, arguments);

  std::vector<std::string> names = primitive_names();
  for (const auto& [math, count] : kMathFunctions)
    names.insert(names.end(), {std::string(math), fmt::format("{}f", math)});
  for (const Builtin& builtin : builtins()) names.insert(names.end(), builtin.names.begin(), builtin.names.end());
  for (const auto& [known, function] : library()) names.push_back(known);
  for (const std::string& type : common_type_names()) names.push_back(type);
  throw InputError("unknown function " + in_quotes(name) + did_you_mean(name, names));
}

std::optional<Value> Lowering::call_library(std::string_view name, const Arguments& arguments) {
  const LibraryFunction& function = library().find(name)->second;
  expect_arguments(name, arguments.size(), function.parameters.size(), function.parameters.size());
  Arguments values;
  for (const Value& argument : arguments)
    values.push_back(declared_value(function.parameters[values.size()].declaration, argument));
  ++library_depth_;
  const std::size_t outer_frame = std::exchange(frame_start_, variables_.size());
  const std::size_t outer_scope = std::exchange(scope_start_, variables_.size());
  for (std::size_t i = 0; i < values.size(); ++i) add_variable(function.parameters[i].declaration, values[i]);
  run(function.body);
  std::optional<Value> result;
  if (const auto variable = find_variable("result")) result = variables_[*variable].value;
  variables_.resize(std::exchange(frame_start_, outer_frame));
  scope_start_ = outer_scope;
  --library_depth_;
  return result;
}

Value Lowering::library_value(std::string_view name, const Arguments& arguments) {
  return call_library(name, arguments).value_or(Value{});
}

Value Lowering::call_math(std::string_view name, const Arguments& arguments) {
  if (name.ends_with("min") || name.ends_with("max"))
    return extreme(builder_, arguments[0], arguments[1], name.ends_with("min"));
  if (name.ends_with("abs")) return magnitude(builder_, arguments[0]);
  if (name == "floor" || name == "ceil" || name == "trunc" || name == "rint")
    return round_to_whole(builder_, name, arguments[0]);
  if (common_type(arguments) == kDouble) {
    if (name == "sqrt") return library_value("__sqrt_f64", arguments);
    throw InputError(fmt::format("there is no {0} of a double; {0}f works in single precision", name));
  }
  const std::string single = fmt::format("{}f", name);
  if (auto value = call_primitive(builder_, single, arguments)) return *std::move(value);
  return library_value(single, arguments);
}

std::optional<Value> Lowering::call_atomic(const Call& call) {
  const Value& pointer = call.arguments[0];
  const MemorySpace space = pointer_of(pointer).space;
  const Type type = pointer.type;
  std::string operation = in_capitals(call.name.substr(std::string_view("atomic").size()));
  Arguments operands(call.arguments.begin() + 1, call.arguments.end());
  if (operation == "SUB") {
    operation = "ADD";
    operands[0] = negative(builder_, convert(builder_, operands[0], type));
  }
  const bool moves_bits = operation == "CAS" || operation == "EXCH";
  if (space == MemorySpace::Local) throw InputError(fmt::format("{} works on buffers and shared arrays", call.name));
  if (type.is_vector() || type.bytes() < 4 || (type.is_real() && !moves_bits && operation != "ADD")) {
    throw InputError(fmt::format("there is no {} of {}", call.name, type_name(type)));
  }
  if (space == MemorySpace::Shared && !moves_bits && (type.is_real() || type.words() == 2)) {
    if (operation != "ADD")
      throw InputError(fmt::format("there is no {} of {} in shared memory", call.name, type_name(type)));
    return call_library("__add_by_swapping", {pointer, convert(builder_, operands[0], type)});
  }
  // The library's own loops always make progress.
  memory_.atomics_poll = library_depth_ == 0;
  return Value{type, memory_.atomic(operation, pointer, operands, call.wants_result)};
}

std::optional<Value> Lowering::call_shuffle(const Call& call) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kModes{
      {{"__shfl_up", "UP"}, {"__shfl_down", "DOWN"}, {"__shfl_xor", "BFLY"}}};
  std::string_view mode = "IDX";
  for (const auto& [prefix, spelling] : kModes) mode = call.name.starts_with(prefix) ? spelling : mode;
  const std::int64_t width = call.arguments.size() == 4 ? known_integer(call.arguments[3]).value_or(0) : kWarpThreads;
  if (width < 1 || width > kWarpThreads || !std::has_single_bit(static_cast<std::uint64_t>(width))) {
    throw InputError("a shuffle's width is a constant power of two, at most 32");
  }
  const std::int64_t segments = (kWarpThreads - width) << 8 | (mode == "UP" ? 0 : kWarpThreads - 1);
  const Word lane = convert(builder_, call.arguments[2], kInt).words[0];
  const std::string pattern =
      fmt::format("SHFL.{} PT, $0, %0, {}, {:#x}", mode,
                  lane.is_immediate() ? fmt::format("{:#x}", lane.addend % kWarpThreads) : "%1", segments);
  const Value& given = call.arguments[1];
  Value value = convert(builder_, given, given.is_weak ? kFloat : given.type);
  for (Word& word : value.words) {
    word = exchange(builder_, pattern,
                    lane.is_immediate() ? std::vector<Words>{{word}} : std::vector<Words>{{word}, {lane}});
  }
  return value;
}

std::optional<Value> Lowering::call_vote(const Call& call) {
  const bool is_all = call.name == "__all_sync";
  Word predicate = truth_of(builder_, call.arguments[1]);
  if (is_all) predicate = opposite(predicate);
  const Word ballot = predicate.is_immediate()
                          ? exchange(builder_, predicate.is(1) ? "VOTE.ANY $0, PT, PT" : "VOTE.ANY $0, PT, !PT", {})
                          : exchange(builder_, "VOTE.ANY $0, PT, %0", {{predicate}});
  if (call.name == "__ballot_sync") return Value{kUnsigned, {ballot}};
  return Value{kBool, {compare(builder_, is_all ? Comparison::Equal : Comparison::NotEqual, ballot, {}, false)}};
}

std::optional<Value> Lowering::call_synchronisation(const Call& call) {
  const auto append = [this](std::string pattern, std::vector<Words> sources = {},
                             const std::vector<int>& widths = {}) {
    return builder_.append({.role = Role::Ordered, .pattern = std::move(pattern), .sources = std::move(sources)},
                           widths);
  };
  if (call.name == "clock") return Value{kUnsigned, append("CS2R.32 $0, SR_CLOCKLO", {}, {1})[0]};
  memory_.forget_contents();
  if (call.name == "__syncthreads") append("BAR.SYNC 0x0");
  if (call.name == "__syncwarp") append("WARPSYNC 0xffffffff");
  if (call.name == "__threadfence_block") append("MEMBAR.SC.CTA");
  if (call.name == "__nanosleep") append("NANOSLEEP %0", {convert(builder_, call.arguments[0], kUnsigned).words});
  if (call.name == "__threadfence") {
    append("MEMBAR.SC.GPU");
    append("CCTL.IVALL");
  }
  return std::nullopt;
}

std::optional<Value> Lowering::call_mma(const Call& call) {
  const Value& a = call.arguments[0];
  const Value& b = call.arguments[2];
  const Value& b_pitch = call.arguments[3];
  const bool is_transposed = call.name == "mma_transposed";
  if (pointer_of(a).space == MemorySpace::Local || pointer_of(b).space == MemorySpace::Local) {
    throw InputError("tiles lie in buffers or shared arrays");
  }
  if (a.type != b.type || !a.type.is_real() || a.type.is_vector() || a.type == kDouble) {
    throw InputError(fmt::format("{} takes two tiles of f16, bf16 or f32, not {} and {}", call.name, type_name(a.type),
                                 type_name(b.type)));
  }
  if (target_.block.volume() % kWarpThreads != 0) throw InputError("tiles need a block of whole warps of 32 threads");
  for (const Value* pitch : {&call.arguments[1], &b_pitch}) {
    if (const auto known = known_integer(*pitch); known && *known * a.type.bytes() % 16 != 0) {
      throw InputError(fmt::format("a tile's rows are a multiple of 16 bytes apart, not {} elements", *known));
    }
  }
  Value sums = convert(builder_, call.arguments[4], kFragment);
  if (!target_.has_tensor_cores || a.type == kFloat) {
    const Value one = integer_constant(kInt, 1);
    return call_library("__mma_by_fma",
                        {a, call.arguments[1], b, is_transposed ? one : b_pitch, is_transposed ? b_pitch : one, sums});
  }
  // Both give the quarters of a tile: top left, bottom left, top right, bottom right; or else row by row.
  const auto quarters = [this](const Value& tile, const Value& pitch, bool transposed, bool by_rows) {
    const bool is_shared = pointer_of(tile).space == MemorySpace::Shared;
    return library_value(is_shared ? "__operand_from_shared" : "__operand_from_global",
                         {tile, pitch, {kBool, {truth(transposed)}}, {kBool, {truth(by_rows)}}})
        .words;
  };
  const Words left = quarters(a, call.arguments[1], false, false);
  const Words right = quarters(b, b_pitch, !is_transposed, is_transposed);
  for (std::ptrdiff_t half = 0; half < 2; ++half) {
    const auto first = sums.words.begin() + 4 * half;
    const Words columns{right[2 * half], right[2 * half + 1]};
    const std::string pattern =
        fmt::format("HMMA.16816.F32{} $0, %0, %1, %2", a.type.element == ElementType::Bf16 ? ".BF16" : "");
    const Words result = builder_.append(
        {.role = Role::Collective, .pattern = pattern, .sources = {left, columns, {first, first + 4}}}, {4})[0];
    builder_.mark_varying(result);
    std::ranges::copy(result, first);
  }
  return sums;
}

std::optional<Value> Lowering::call_internal(const Call& call) {
  const Arguments& arguments = call.arguments;
  const auto word = [&](std::size_t index) { return convert(builder_, arguments[index], kUnsigned).words[0]; };
  if (call.name == "__lane") {
    const Word lane = builder_.special_register("SR_LANEID", {static_cast<std::uint32_t>(target_.lanes - 1)}, true);
    return Value{kInt, {bitwise(builder_, Bitwise::And, lane, Word::immediate(kWarpThreads - 1))}};
  }
  if (call.name.starts_with("__ld")) return memory_.load(arguments[0], call.name == "__ldcg");
  if (call.name == "__mulhi") return Value{kInt, {multiply_high(builder_, word(0), word(1), true)}};
  if (call.name == "__umulhi") return Value{kUnsigned, {multiply_high(builder_, word(0), word(1), false)}};
  if (library_depth_ == 0) throw InputError("unknown function " + in_quotes(call.name));
  if (call.name == "__transpose_matrix")
    return Value{kUnsigned, {exchange(builder_, "MOVM.16.MT88 $0, %0", {{word(0)}})}};
  if (call.name == "__load_matrices")
    return Value{{ElementType::U32, 4}, memory_.load_matrices(arguments[0], word(1).is(1))};
  if (call.name == "__same_bits") {
    const Type bits = arguments[0].type.words() == 2 ? kUnsignedLong : kUnsigned;
    return operate("==", {bits, arguments[0].words}, {bits, arguments[1].words});
  }
  Value pair = arguments[0];
  pair.type.count = 2;
  memory_.store(pair, vector_of(builder_, {arguments[1], arguments[2]}));
  return std::nullopt;
}

}  // namespace warpsim::synthetic
