#include <algorithm>
#include <array>
#include <bit>

#include "isa/opcode.hpp"
#include "isa/texture_form.hpp"
#include "support/arithmetic.hpp"

namespace warpsim {
namespace {

void refine_texture(Form& form) {
  const TextureForm texture = texture_form_of(form.instruction);
  const std::size_t high = texture.high_results_at;
  const int results = std::popcount(texture.channels);
  form.outputs = high + 2;
  form.set_width(high, std::max(results - 2, 0));
  form.set_width(high + 1, std::min(results, 2));
  form.set_width(high + 2, texture.first_sources);
  if (texture.second_sources > 0) form.set_width(high + 3, texture.second_sources);
}

/// A load's data comes before its coordinates, and a store's after.
template <MemoryAction Action>
void refine_surface(Form& form) {
  const int bytes = access_bytes(form.instruction);
  const Geometry geometry = surface_geometry_of(form.instruction);
  const int coordinates = geometry.coordinates + (geometry.is_layered ? 1 : 0);
  const std::size_t place = form.outputs;
  form.usage.memory = {.action = Action, .bytes_per_lane = static_cast<std::uint8_t>(bytes), .is_surface = true};
  form.set_width(place, coordinates);
  form.set_width(1 - place, ceil_div(bytes, 4));
}

constexpr std::array kTextureOpcodes{
    Opcode{"TEX", InstructionKind::Texture, 2, refine_texture},
    Opcode{"TLD", InstructionKind::Texture, 2, refine_texture},
    Opcode{"TLD4", InstructionKind::Texture, 2, refine_texture},
    Opcode{"TXD", InstructionKind::Texture, 2, refine_texture},
    Opcode{"TXQ", InstructionKind::Texture, 2, refine_texture},
    Opcode{"SULD", InstructionKind::Memory, 1, refine_surface<MemoryAction::Load>},
    Opcode{"SUST", InstructionKind::Memory, 0, refine_surface<MemoryAction::Store>},
};

}  // namespace

std::span<const Opcode> texture_opcodes() { return kTextureOpcodes; }

}  // namespace warpsim
