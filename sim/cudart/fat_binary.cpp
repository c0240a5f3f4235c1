#include "cudart/fat_binary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <lz4.h>
#include <zstd.h>

#include <optional>
#include <tuple>
#include <vector>

#include "frontend/sass/elf_file.hpp"
#include "frontend/sass/listing.hpp"
#include "support/error.hpp"

// NVIDIA does not document this container. The layout is that of nvcc 13.0's output.
namespace warpsim::cudart {
namespace {

using sass::read_at;

struct EntryHeader {
  enum Kind : std::uint16_t { Ptx = 1, Cubin = 2 };
  static constexpr std::uint64_t kLz4 = 0x2000;
  static constexpr std::uint64_t kZstd = 0x8000;
  static constexpr std::uint64_t kForOneArchitecture = 0x100000;  // the "a" of sm_90a

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t padded_size;
  std::uint32_t compressed_size;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::int32_t architecture;
  std::uint64_t name;
  std::uint64_t flags;
  std::uint64_t unknown;
  std::uint64_t plain_size;

  [[nodiscard]] bool runs_on(int gpu) const {
    if ((flags & kForOneArchitecture) != 0 && architecture != gpu) return false;
    return architecture <= gpu && (kind == Ptx || (kind == Cubin && architecture / 10 == gpu / 10));
  }
  [[nodiscard]] auto preference() const { return std::tuple(kind == Cubin, architecture, flags & kForOneArchitecture); }
};

void require_sound(bool holds) {
  if (!holds) throw InputError("the program's GPU code is damaged, or from a release of CUDA other than 13");
}

std::string unpack(const EntryHeader& header, std::string_view stored) {
  if ((header.flags & (EntryHeader::kLz4 | EntryHeader::kZstd)) == 0) return std::string(stored);
  require_sound(header.compressed_size <= stored.size() && header.plain_size <= sass::kMaxFileBytes);
  std::string plain(header.plain_size, '\0');
  stored = stored.substr(0, header.compressed_size);
  const std::size_t size =
      (header.flags & EntryHeader::kZstd) != 0
          ? ZSTD_decompress(plain.data(), plain.size(), stored.data(), stored.size())
          : static_cast<std::size_t>(LZ4_decompress_safe(stored.data(), plain.data(), static_cast<int>(stored.size()),
                                                         static_cast<int>(plain.size())));
  require_sound(size == plain.size());
  return plain;
}

}  // namespace

std::uint64_t fat_binary_size(std::string_view header) {
  constexpr std::uint32_t kMagic = 0xba55ed50;
  constexpr std::uint64_t kLargest = std::uint64_t{1} << 32;
  require_sound(header.size() >= kFatBinaryHeaderBytes && read_at<std::uint32_t>(header, 0) == kMagic &&
                read_at<std::uint64_t>(header, 8) < kLargest);
  return kFatBinaryHeaderBytes + read_at<std::uint64_t>(header, 8);
}

CodeImage choose_image(std::string_view fat_binary, int architecture) {
  require_sound(fat_binary_size(fat_binary) == fat_binary.size());
  std::optional<EntryHeader> best;
  std::string_view stored;
  std::vector<std::string> held;
  for (std::string_view rest = fat_binary.substr(kFatBinaryHeaderBytes); !rest.empty();) {
    require_sound(rest.size() >= sizeof(EntryHeader));
    const auto header = read_at<EntryHeader>(rest, 0);
    require_sound(header.header_size >= sizeof header && header.header_size <= rest.size() &&
                  header.padded_size <= rest.size() - header.header_size);
    held.push_back(fmt::format("{}_{}{}", header.kind == EntryHeader::Cubin ? "sm" : "compute", header.architecture,
                               (header.flags & EntryHeader::kForOneArchitecture) != 0 ? "a" : ""));
    if (header.runs_on(architecture) && (!best || header.preference() > best->preference())) {
      best = header;
      stored = rest.substr(header.header_size, header.padded_size);
    }
    rest.remove_prefix(header.header_size + header.padded_size);
  }
  if (!best) {
    throw InputError(
        fmt::format("the program holds code for {0}, which an sm_{1} GPU cannot run; rebuild it with "
                    "-arch=sm_{1}, or choose another --gpu",
                    fmt::join(held, ", "), architecture));
  }
  CodeImage image{unpack(*best, stored), best->kind == EntryHeader::Ptx};
  if (image.is_ptx) image.bytes.erase(image.bytes.find_last_not_of('\0') + 1);
  return image;
}

}  // namespace warpsim::cudart
