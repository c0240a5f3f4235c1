#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/instruction.hpp"

// The operands of texture and surface instructions, which both the opcode table and the semantics need.
namespace warpsim {

/// 1D, ARRAY_2D and so on.
struct Geometry {
  int coordinates = 1;
  bool is_layered = false;
  bool is_cube = false;
};

/// [predicate,] high results, low results, sources [, sources] [, query] [, handle] [, geometry] [, channel mask].
/// The handle is a uniform register and a zero, or a constant's bank and word, or with .B among the sources.
struct TextureForm {
  static constexpr int kAbsent = -1;

  Geometry geometry;
  /// The channels that are wanted. The first two go to the low results, and the rest to the high.
  std::uint32_t channels = 0xf;
  std::size_t high_results_at = 0;  ///< among the operands

  // The registers of both source operands are counted as one list.
  int first_sources = 0;
  int second_sources = 0;
  int coordinates_at = kAbsent;
  int layer_at = kAbsent;
  int handle_at = kAbsent;
  int level_at = kAbsent;
  int offsets_at = kAbsent;
  int gradients_at = kAbsent;
};

// These throw InputError.
TextureForm texture_form_of(const Instruction& instruction);
/// A surface's layer is its last coordinate.
Geometry surface_geometry_of(const Instruction& instruction);

}  // namespace warpsim
