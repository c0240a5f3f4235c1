#include "support/input_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "support/quantity_text.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto first = static_cast<unsigned char>(bytes[i]);
    const auto second = static_cast<unsigned char>(bytes[i + 1]);
    units += static_cast<char16_t>(big_endian ? (first << 8) | second : (second << 8) | first);
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

}  // namespace

std::string read_binary_file(const std::filesystem::path& path, Bytes limit) {
  const auto refuse = [&](const std::string& cause) { throw InputError(fmt::format("{}: {}", path.string(), cause)); };
  const std::string too_large = fmt::format("the file is larger than the limit of {}", exact_text(limit));

  std::error_code no_size;
  const auto size = std::filesystem::file_size(path, no_size);
  if (!no_size && size > static_cast<std::uintmax_t>(limit.count())) refuse(too_large);

  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 65536> chunk{};
  while (file) {
    file.read(chunk.data(), chunk.size());
    bytes.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
    if (std::ssize(bytes) > limit.count()) refuse(too_large);
  }
  if (!file.eof()) refuse("cannot read it: " + std::generic_category().message(errno));
  return bytes;
}

bool is_ordinary_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::string extension_of(const std::filesystem::path& path) {
  return boost::algorithm::to_lower_copy(path.extension().string());
}

std::string normalize_text(std::string bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) bytes = from_utf16(bytes, bytes[0] == '\xFE');
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  std::size_t kept = 0;
  bool after_return = false;
  for (const char letter : bytes) {
    if (letter != '\n' || !after_return) bytes[kept++] = letter == '\r' ? '\n' : letter;
    after_return = letter == '\r';
  }
  bytes.resize(kept);
  return bytes;
}

std::string read_text_file(const std::filesystem::path& path, Bytes limit) {
  return normalize_text(read_binary_file(path, limit));
}

}  // namespace warpsim
