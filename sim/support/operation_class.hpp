#pragma once

#include <cstdint>
#include <string_view>

#include "support/enum_array.hpp"

namespace warpsim {

/// Arithmetic that a config gives a pipe, a rate and a latency. Shared by configs and the instruction set.
enum class Arithmetic : std::uint8_t {
  Fp32,  ///< add, multiply, fused multiply-add
  Fp16,  ///< the same on packed halves
  Fp64,
  Integer,          ///< add, logic, shift, move, select, and comparisons of integers and fp32
  IntegerMultiply,  ///< multiply-add and dot products
  Special,          ///< reciprocal, root, exponential, sine, and bit counts
  Convert,          ///< conversions that do not run on the integer pipe
  Uniform,          ///< once a warp, on the uniform datapath or scalar unit
  Count
};

inline constexpr EnumArray<Arithmetic, std::string_view> kArithmeticNames{
    {"fp32", "fp16", "fp64", "integer", "integer_multiply", "special", "convert", "uniform"}};

/// The input types of a tensor core. Fp16 stands for bf16 too, with fp32 sums; Fp16Sum has fp16 sums.
enum class TensorFormat : std::uint8_t { Fp16, Fp16Sum, Tf32, Fp8, Int8, Int4, Binary, Fp64, Count };

inline constexpr EnumArray<TensorFormat, std::string_view> kTensorFormatNames{
    {"fp16", "fp16_with_fp16_sum", "tf32", "fp8", "int8", "int4", "binary", "fp64"}};

/// How an access asks the L2 to keep its line, in the order in which a policy's word numbers them.
enum class EvictionPriority : std::uint8_t { Unchanged, First, Last, Normal };

/// How much a miss in the L2 fetches, in the order of CUtensorMapL2promotion.
enum class L2Promotion : std::uint8_t { None, To64Bytes, To128Bytes, To256Bytes };

}  // namespace warpsim
