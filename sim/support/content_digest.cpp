#include "support/content_digest.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1  // GCC cannot obey them at -Og
#include <xxhash.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

std::string hash_text(const XXH128_hash_t& hash) { return fmt::format("{:016x}{:016x}", hash.high64, hash.low64); }

}  // namespace

std::string content_digest(std::string_view bytes) { return hash_text(XXH3_128bits(bytes.data(), bytes.size())); }

std::uint64_t short_digest(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string file_digest(const std::filesystem::path& path) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  std::ifstream file(path, std::ios::binary);
  std::array<char, 65536> chunk{};
  while (file) {
    file.read(chunk.data(), chunk.size());
    XXH3_128bits_update(&state, chunk.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.eof()) {
    throw InputError(fmt::format("{}: cannot read it: {}", path.string(), std::generic_category().message(errno)));
  }
  return hash_text(XXH3_128bits_digest(&state));
}

}  // namespace warpsim
