#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpsim::cudart {

/// One translation unit's code in one form.
struct CodeImage {
  std::string bytes;
  bool is_ptx = false;
};

inline constexpr std::size_t kFatBinaryHeaderBytes = 16;

/// The size of a whole fat binary, from its header. Throws InputError.
std::uint64_t fat_binary_size(std::string_view header);

/// What the driver would choose for a GPU of this architecture (86 for sm_86): machine code of its generation, or else
/// the newest PTX that is not too new. Throws an InputError that says how to rebuild if there is neither.
CodeImage choose_image(std::string_view fat_binary, int architecture);

}  // namespace warpsim::cudart
