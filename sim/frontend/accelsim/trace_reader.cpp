#include "frontend/accelsim/trace_reader.hpp"

#include <fmt/format.h>

#include <optional>
#include <set>
#include <utility>

#include "frontend/accelsim/instruction_line.hpp"
#include "frontend/sass/scanner.hpp"
#include "support/arithmetic.hpp"
#include "support/quantity_text.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::accelsim {
namespace {

using sass::Scanner;

constexpr std::string_view kBlockBegins = "#BEGIN_TB";
constexpr std::string_view kBlockEnds = "#END_TB";
constexpr std::string_view kVersionKey = "accelsim tracer version";
constexpr int kOldestVersion = 3;
constexpr int kNewestVersion = 6;
constexpr Dim3 kLargestGrid{INT32_MAX, 65535, 65535};
/// A set of a block's warps has 64 bits.
constexpr std::int64_t kMostBlockThreads = 64 * kTraceLanes;

/// The tracer writes LDGSTS once for each of its addresses. Its post-processor drops the line of the shared one, but
/// overlooks the pair where lines begin with a source line.
class CopyPairs {
 public:
  explicit CopyPairs(const TraceHeader& header) : header_(header) {}

  /// Told of each step as it is appended, with where its addresses begin.
  void note(WarpTrace& warp, const TracedInstruction& traced, std::size_t first_address) {
    const std::optional<std::size_t> earlier_address = std::exchange(unpaired_, std::nullopt);
    if (!traced.mnemonic.starts_with("LDGSTS")) return;
    const TraceStep step = warp.steps.back();
    const auto is_shared = [&](std::size_t at) { return step.lanes == 0 || header_.is_shared(warp.addresses[at]); };
    const auto earlier = warp.steps.end() - (earlier_address ? 2 : 1);
    const bool is_pair = earlier_address && traced.has_addresses && earlier->instruction == step.instruction &&
                         earlier->lanes == step.lanes && (is_shared(*earlier_address) || is_shared(first_address));
    if (!is_pair) {
      unpaired_ = first_address;
    } else if (is_shared(first_address)) {
      warp.addresses.resize(first_address);
      warp.steps.pop_back();
    } else {
      warp.addresses.erase(warp.addresses.begin() + static_cast<std::ptrdiff_t>(*earlier_address),
                           warp.addresses.begin() + static_cast<std::ptrdiff_t>(first_address));
      warp.steps.erase(earlier);
    }
  }

 private:
  const TraceHeader& header_;
  std::optional<std::size_t> unpaired_;  ///< where the addresses of the step before begin, if that was a copy
};

}  // namespace

TraceReader::TraceReader(const std::filesystem::path& path) : lines_(path) { read_header(); }

void TraceReader::read_header() {
  std::set<std::string_view> missing{"kernel name", "grid dim", "block dim", kVersionKey};
  std::string_view line = lines_.next();
  for (; line.starts_with('-'); line = lines_.next()) {
    Scanner scanner(line.substr(1));
    const std::string_view key = Scanner::trim(scanner.until("="));
    read_header_value(key, Scanner::trim(scanner.rest()));
    missing.erase(key);
  }
  if (line.empty()) lines_.fail("the file ends inside its header");
  if (!line.starts_with('#')) lines_.fail(fmt::format("expected '-key = value' or '#', not {}", in_quotes(line)));
  if (!missing.empty()) lines_.fail(fmt::format("the header ends with no '-{} = ...'", *missing.begin()));
  block_is_open_ = line == kBlockBegins;
}

void TraceReader::read_header_value(std::string_view key, std::string_view value) {
  const auto count = [&](int highest) { return static_cast<int>(whole_number(value, key, highest)); };
  if (key == "kernel name") {
    if (value.empty()) lines_.fail("the kernel's name is empty");
    header_.symbol = value;
  } else if (key == "grid dim") {
    header_.grid = triple(value, key, 1, kLargestGrid);
  } else if (key == "block dim") {
    header_.block = triple(value, key, 1, {kMostBlockThreads, kMostBlockThreads, kMostBlockThreads});
    if (header_.block.volume() > kMostBlockThreads) {
      lines_.fail(fmt::format("a block has at most {} threads", with_commas(kMostBlockThreads)));
    }
  } else if (key == "shmem") {
    header_.shared = Bytes(count(INT32_MAX));
  } else if (key == "nregs") {
    header_.registers = count(kMaxRegisters);
  } else if (key == "binary version") {
    header_.binary_version = count(INT32_MAX);
  } else if (key == "shmem base_addr") {
    header_.shared_base = whole_number(value, key, UINT64_MAX, 16);
  } else if (key == "local mem base_addr") {
    header_.local_base = whole_number(value, key, UINT64_MAX, 16);
  } else if (key == "enable lineinfo") {
    header_.has_source_lines = count(1) == 1;
  } else if (key == kVersionKey) {
    const auto version = sass::parse_unsigned(value);
    if (!version || *version < kOldestVersion || *version > kNewestVersion) {
      lines_.fail(fmt::format("warpsim reads versions {} to {} of the format, not {}", kOldestVersion, kNewestVersion,
                              in_quotes(value)));
    }
    header_.version = static_cast<int>(*version);
  }
}

bool TraceReader::read_block(BlockTrace& block, const Numbering& number) {
  if (!std::exchange(block_is_open_, false)) {
    const std::string_view line = lines_.next();
    if (line.empty() && blocks_ == 0) lines_.fail("the file ends before its first block");
    if (line.empty()) return false;
    if (line != kBlockBegins) lines_.fail(fmt::format("expected {}, not {}", kBlockBegins, in_quotes(line)));
  }
  const Dim3& grid = header_.grid;
  if (++blocks_ > grid.volume()) lines_.fail(fmt::format("the grid has only {} blocks", with_commas(grid.volume())));
  static_cast<void>(
      triple(value_of(line_in_block(), "thread block"), "thread block", 0, {grid.x - 1, grid.y - 1, grid.z - 1}));

  block.assign(header_.warps_per_block(), {});
  std::uint64_t listed = 0;
  for (std::string_view line = line_in_block(); line != kBlockEnds; line = line_in_block()) {
    if (line.starts_with("cluster ")) continue;
    if (!line.starts_with("warp")) {
      lines_.fail(fmt::format("expected 'warp = ...' or {}, not {}", kBlockEnds, in_quotes(line)));
    }
    const auto warp = static_cast<int>(whole_number(value_of(line, "warp"), "warp", block.size() - 1));
    if ((listed & bit(warp)) != 0) lines_.fail(fmt::format("the block lists warp {} twice", warp));
    listed |= bit(warp);
    read_warp(block[warp], number);
  }
  return true;
}

void TraceReader::read_warp(WarpTrace& warp, const Numbering& number) {
  const std::uint64_t count = whole_number(value_of(line_in_block(), "insts"), "insts", UINT32_MAX);
  CopyPairs copy_pairs(header_);
  for (std::uint64_t read = 0; read < count; ++read) {
    const std::string_view line = lines_.next();
    if (line.empty() || line.starts_with('#') || line.starts_with("warp")) {
      lines_.fail(fmt::format("the {} ends after {} of the warp's {} instructions", line.empty() ? "file" : "list",
                              read, count));
    }
    try {
      const std::size_t first_address = warp.addresses.size();
      warp.steps.push_back(parse_instruction_line(line, header_, instruction_, warp.addresses));
      warp.steps.back().instruction = number(instruction_);
      copy_pairs.note(warp, instruction_, first_address);
    } catch (const InputError& error) {
      lines_.fail(error.what());
    }
  }
}

std::string_view TraceReader::line_in_block() {
  const std::string_view line = lines_.next();
  if (line.empty()) lines_.fail(fmt::format("the file ends inside a block, with no {}", kBlockEnds));
  return line;
}

std::string_view TraceReader::value_of(std::string_view line, std::string_view key) const {
  Scanner scanner(line);
  if (!scanner.skip(key) || !scanner.skip("=")) {
    lines_.fail(fmt::format("expected '{} = ...', not {}", key, in_quotes(line)));
  }
  return Scanner::trim(scanner.rest());
}

std::uint64_t TraceReader::whole_number(std::string_view text, std::string_view what, std::uint64_t highest,
                                        int base) const {
  const auto value = sass::parse_unsigned(text, base);
  if (value && *value <= highest) return *value;
  lines_.fail(fmt::format("'{}' is {}, not {}", what,
                          base == 16 ? "a hexadecimal address" : fmt::format("a number from 0 to {}", highest),
                          in_quotes(text)));
}

Dim3 TraceReader::triple(std::string_view text, std::string_view what, std::int64_t lowest, Dim3 highest) const {
  Scanner scanner(text.starts_with('(') && text.ends_with(')') ? text.substr(1, text.size() - 2) : text);
  const auto part = [&](std::string_view digits, std::int64_t most) {
    const auto value = sass::parse_unsigned(Scanner::trim(digits));
    if (!value || std::cmp_less(*value, lowest) || std::cmp_greater(*value, most)) {
      lines_.fail(fmt::format("'{0}' is from {1},{1},{1} to {2},{3},{4}, not {5}", what, lowest, highest.x, highest.y,
                              highest.z, in_quotes(text)));
    }
    return static_cast<std::int64_t>(*value);
  };
  return {part(scanner.until(","), highest.x), part(scanner.until(","), highest.y), part(scanner.rest(), highest.z)};
}

}  // namespace warpsim::accelsim
