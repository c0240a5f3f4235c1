#include "frontend/sass/disassembly.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontend/sass/scanner.hpp"
#include "isa/assembler.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::sass {
namespace {

bool is_library_file(std::string_view path) {
  constexpr std::array<std::string_view, 6> kLibraryFolders{"/targets/x86_64-linux/", "/targets/sbsa-linux/",
                                                            "/usr/include/",          "/usr/local/cuda",
                                                            "/site-packages/",        "/dist-packages/"};
  return std::ranges::any_of(kLibraryFolders, [&](auto folder) { return path.find(folder) != std::string_view::npos; });
}

/// One blank between words, none before commas, and no "(*...*)" notes.
std::string tidy_instruction(std::string_view printed) {
  Scanner words(Scanner(printed).until("(*"));
  std::string text;
  for (std::string_view word = words.word(); !word.empty(); word = words.word()) {
    if (!text.empty() && word != ",") text += ' ';
    text += word;
  }
  return text;
}

class DisassemblyParser {
 public:
  Disassembly parse(std::string_view text) {
    for (Scanner lines(text); !lines.done();) {
      const std::string_view whole = Scanner::trim(lines.until("\n"));
      Scanner line(whole);
      if (line.skip("//## File \"")) {
        read_location(line);
      } else if (line.word() == ".section") {
        result_.sections.emplace_back();
        location_ = {};
      } else if (result_.sections.empty()) {
        continue;
      } else if (whole.starts_with("/*")) {
        read_instruction(whole, lines.until("\n"));
      } else if (whole.ends_with(':')) {
        result_.labels[std::string(whole.substr(0, whole.size() - 1))] = {result_.sections.size() - 1, next_offset()};
      }
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::uint64_t next_offset() const { return result_.sections.back().size() * kInstructionBytes; }

  /// Inlined code comes with a line for each frame, the innermost first.
  void read_location(Scanner& line) {
    if (location_is_settled_) return;
    const std::string_view path = line.until("\", line ");
    auto file = std::ranges::find(result_.files, path);
    if (file == result_.files.end()) file = result_.files.emplace(file, path);
    location_ = {static_cast<int>(file - result_.files.begin()),
                 static_cast<int>(parse_unsigned(line.word()).value_or(0))};
    location_is_settled_ = !is_library_file(path);
  }

  /// "/*0010*/  S2R R0, SR_TID.X ;  /* 0xLOWER */", and on the next line "/* 0xUPPER */".
  void read_instruction(std::string_view first_line, std::string_view second_line) {
    Scanner first(first_line);
    Scanner second(second_line);
    first.skip("/*");
    const auto offset = parse_unsigned(first.until("*/"), 16);
    const std::string text = tidy_instruction(first.until(";"));
    first.skip("/*");
    second.skip("/*");
    const auto lower = parse_unsigned(first.word());
    const auto upper = parse_unsigned(second.word());
    if (offset != next_offset() || !lower || !upper) {
      throw InputError(fmt::format("nvdisasm printed a line in an unknown form: {}", first_line));
    }
    ListedInstruction instruction{text, decode_control_bits({*lower, *upper}), location_};
    if (text.find("QNAN") != std::string::npos || text.find("SNAN") != std::string::npos) {
      instruction.immediate = static_cast<std::uint32_t>(*lower >> 32);
    }
    result_.sections.back().push_back(std::move(instruction));
    location_is_settled_ = false;
  }

  Disassembly result_;
  SourceLocation location_;
  bool location_is_settled_ = false;
};

}  // namespace

Disassembly parse_disassembly(std::string_view text) { return DisassemblyParser().parse(text); }

}  // namespace warpsim::sass
