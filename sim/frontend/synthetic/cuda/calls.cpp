#include "frontend/synthetic/cuda/calls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <utility>

#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

using CudaTerms = std::vector<CudaTerm>;

/// A function whose arguments, as far as they are numbers, are all of one type.
struct Intrinsic {
  std::string_view name;
  Type result = kInt;
  Type argument = kUnsigned;
  std::string_view cuda_name = name;
};

constexpr Type kHalfReal{ElementType::F16};

constexpr auto kIntrinsics = std::to_array<Intrinsic>({
    {"__syncthreads"},
    {"__syncwarp"},
    {"__threadfence"},
    {"__threadfence_block"},
    {"__nanosleep"},
    {"__popc"},
    {"__clz"},
    {"__ffs"},
    {"__mulhi", kInt, kInt},
    {"__umulhi", kUnsigned},
    {"__fdividef", kFloat, kFloat, "fast_divide"},
    {"__float_as_int", kInt, kFloat},
    {"__float_as_uint", kUnsigned, kFloat},
    {"__int_as_float", kFloat, kInt},
    {"__uint_as_float", kFloat, kUnsigned},
    {"__double_as_longlong", kLong, kDouble},
    {"__longlong_as_double", kDouble, kLong},
    {"__float2half", kHalfReal, kHalfReal, "f16"},
    {"__half2float", kFloat, kFloat, "f32"},
    {"fragment_row", kInt, kInt},
    {"fragment_column", kInt, kInt},
});

constexpr auto kExactMath = std::to_array<std::string_view>(
    {"min", "max", "fmin", "fmax", "abs", "fabs", "fma", "floor", "ceil", "trunc", "rint", "sqrt"});
constexpr auto kFastMath =
    std::to_array<std::string_view>({"rsqrt", "exp", "exp2", "log", "log2", "pow", "sin", "cos", "tanh"});

CudaTerm call_text(std::string_view name, const CudaTerms& arguments, Type result) {
  std::string list;
  for (const CudaTerm& argument : arguments) list += (list.empty() ? "" : ", ") + argument.text;
  return {fmt::format("{}({})", name, list), result};
}

CudaTerms all_converted(CudaTerms terms, Type type) {
  for (CudaTerm& term : terms) term = converted(term, type);
  return terms;
}

/// Applies a function of scalars to arguments of one type, which may be a vector.
CudaTerm for_each_component(CudaTerms arguments, const std::function<CudaTerm(const CudaTerms&)>& function) {
  const Type type = arguments[0].type;
  if (!type.is_vector()) return function(arguments);
  CudaTerms scalars;
  std::string declarations;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    scalars.push_back({fmt::format("component_{}", i), type.scalar()});
    declarations += fmt::format("{}{} {}", i == 0 ? "" : ", ", cuda_type_name(type.scalar()), scalars.back().text);
  }
  arguments.insert(arguments.begin(), {fmt::format("[&]({}) {{ return {}; }}", declarations, function(scalars).text)});
  return call_text("each", arguments, type);
}

std::optional<CudaTerm> math_call(std::string_view name, const CudaTerms& arguments) {
  const bool is_single = name.ends_with('f') && name != "fmaf";
  if (name.ends_with('f')) name = name.substr(0, name.size() - 1).substr(name.starts_with("__") ? 2 : 0);
  const bool is_fast = std::ranges::find(kFastMath, name) != kFastMath.end();
  if (!is_fast && std::ranges::find(kExactMath, name) == kExactMath.end()) return std::nullopt;

  Type type = common_type(arguments);
  const bool keeps_type = name == "fma" || name.ends_with("min") || name.ends_with("max") || name.ends_with("abs");
  if (is_single || (!keeps_type && type.scalar() != kDouble)) type.element = ElementType::F32;
  if (keeps_type && name != "fma") name = name.substr(name.size() - 3);
  return for_each_component(all_converted(arguments, type), [&](const CudaTerms& x) -> CudaTerm {
    const Type scalar = type.scalar();
    if (!is_plain_c_type(scalar)) return call_text(fmt::format("__h{}", name), x, scalar);
    if (!scalar.is_real() && name == "fma") {
      return {fmt::format("{} * {} + {}", x[0].operand(), x[1].operand(), x[2].operand()), scalar, 0, true};
    }
    if (!scalar.is_real() && !scalar.is_signed() && name == "abs") return x[0];
    return call_text(fmt::format("{}{}", is_fast ? "fast_" : "", name), x, scalar);
  });
}

CudaTerm pointer_cast(std::string_view name, const CudaTerm& pointer) {
  std::string qualifiers;
  for (const std::string_view qualifier : {"const ", "volatile "}) {
    if (!name.starts_with(qualifier)) continue;
    name.remove_prefix(qualifier.size());
    qualifiers += qualifier;
  }
  const Type type = find_type(name).value_or(kInt);
  return {fmt::format("({}{}*){}", qualifiers, cuda_type_name(type), pointer.operand()), type, 1, true};
}

/// With no qualifiers, and to the first element of an array of arrays.
CudaTerm bare_pointer(const CudaTerm& pointer) { return pointer_cast(type_name(pointer.type), pointer); }

CudaTerm shuffle_call(std::string_view name, CudaTerms arguments) {
  const CudaTerm value = converted(arguments[1], arguments[1].type);
  return for_each_component({value}, [&](const CudaTerms& scalar) {
    arguments[1] = scalar[0];
    const Type type = scalar[0].type;
    return converted(call_text(name, arguments, type.bytes() < 4 && !type.is_real() ? kInt : type), type);
  });
}

std::optional<CudaTerm> memory_call(std::string_view name, CudaTerms arguments) {
  if (arguments.empty() || arguments[0].dimensions == 0) return std::nullopt;
  const Type type = arguments[0].type;
  if (name.starts_with("atomic")) {
    for (CudaTerm& argument : arguments) {
      argument = argument.dimensions > 0 ? bare_pointer(argument) : converted(argument, type);
    }
    return call_text(name, arguments, type);
  }
  for (CudaTerm& argument : arguments) {
    if (argument.dimensions > 1) argument = bare_pointer(argument);
  }
  if (name.starts_with("__ld")) return call_text(name, {bare_pointer(arguments[0])}, type);
  if (name == "load_fragment") return call_text(name, arguments, kFragment);
  arguments.back() = converted(arguments.back(), kFragment);
  if (name == "store_fragment") return call_text(name, arguments, kInt);
  if (name.starts_with("mma")) return call_text(name == "mma" ? "mma<false>" : "mma<true>", arguments, kFragment);
  return std::nullopt;
}

}  // namespace

CudaTerm cuda_call(std::string_view name, std::vector<CudaTerm> arguments) {
  if (name.ends_with('*')) return pointer_cast(name.substr(0, name.size() - 1), arguments[0]);
  if (const auto type = find_type(name.starts_with("make_") ? name.substr(5) : name)) {
    if (arguments.size() == 1) return converted(arguments[0], *type);
    return call_text(cuda_type_name(*type), all_converted(arguments, type->scalar()), *type);
  }
  if (const auto* found = std::ranges::find(kIntrinsics, name, &Intrinsic::name); found != kIntrinsics.end()) {
    return call_text(found->cuda_name, all_converted(arguments, found->argument), found->result);
  }
  if (name == "clock") return {"u32(clock())", kUnsigned};
  if (name.starts_with("__shfl")) return shuffle_call(name, std::move(arguments));
  if (name.ends_with("_sync")) {
    const CudaTerm vote = call_text(name, {arguments[0], converted(arguments[1], kBool)}, kUnsigned);
    return name == "__ballot_sync" ? vote : converted(vote, kBool);
  }
  if (auto term = math_call(name, arguments)) return *std::move(term);
  if (auto term = memory_call(name, std::move(arguments))) return *std::move(term);
  throw InputError(fmt::format("{} has no form in CUDA", name));
}

}  // namespace warpsim::synthetic
