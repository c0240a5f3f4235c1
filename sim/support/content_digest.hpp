#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace warpsim {

/// 128 bits of XXH3, in hexadecimal.
std::string content_digest(std::string_view bytes);

/// 64 bits of it, for tables in memory.
std::uint64_t short_digest(std::span<const std::byte> bytes);

/// `content_digest` of a file of any size. Throws an InputError if it cannot be read.
std::string file_digest(const std::filesystem::path& path);

}  // namespace warpsim
