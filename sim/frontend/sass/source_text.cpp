#include "frontend/sass/source_text.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <map>
#include <utility>
#include <vector>

#include "frontend/sass/scanner.hpp"
#include "support/input_file.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::sass {
namespace {

/// What nvdisasm calls the PTX that a cubin was made from, whose lines are those of the .ptx file.
constexpr std::string_view kEmbeddedPtx = ".nv_debug_ptx_txt";

/// Empty where the file cannot be read.
std::vector<std::string> read_source_lines(const std::filesystem::path& path) {
  constexpr std::size_t kLongestLine = 400;
  std::error_code missing;
  if (!is_regular_file(path, missing)) return {};
  std::vector<std::string> lines;
  try {
    const std::string text = read_text_file(path, mebibytes(64));
    for (Scanner rest(text); !rest.done();) lines.emplace_back(Scanner::trim(rest.until("\n")).substr(0, kLongestLine));
  } catch (const InputError&) {
    return {};
  }
  return lines;
}

/// From the origin's folder if it is inside that, or else as an #include would name it.
std::string short_path(const std::filesystem::path& path, const std::filesystem::path& origin) {
  std::error_code ignored;
  std::string nearby = relative(path, absolute(origin).parent_path(), ignored);
  if (!nearby.empty() && !nearby.starts_with("..")) return nearby;
  constexpr std::string_view kHeaders = "/include/";
  const std::string whole = path.lexically_normal();
  const std::size_t headers = whole.rfind(kHeaders);
  return headers == std::string::npos ? path.filename().string() : whole.substr(headers + kHeaders.size());
}

}  // namespace

void attach_source_text(ListedModule& module, const std::filesystem::path& origin) {
  std::map<std::filesystem::path, std::vector<std::string>> texts;
  for (ListedKernel& kernel : module.kernels) {
    std::vector<const std::vector<std::string>*> lines_of_file;
    for (SourceFile& file : kernel.program.files) {
      if (file.path.starts_with(kEmbeddedPtx)) file.path = origin.filename().replace_extension(".ptx");
      const std::filesystem::path path = absolute(origin).parent_path() / file.path;
      const auto [text, is_new] = texts.try_emplace(path);
      if (is_new) {
        text->second = read_source_lines(path);
        module.data.input_files.push_back(path);
      }
      lines_of_file.push_back(&text->second);
      file.path = short_path(path, origin);
    }
    for (const ListedInstruction& instruction : kernel.code) {
      if (instruction.source.file < 0) continue;
      const auto file = static_cast<std::size_t>(instruction.source.file);
      const int line = instruction.source.line;
      if (line < 1 || std::cmp_greater(line, lines_of_file[file]->size())) continue;
      const std::string& text = (*lines_of_file[file])[static_cast<std::size_t>(line - 1)];
      kernel.program.files[file].lines.try_emplace(line, boost::locale::conv::utf_to_utf<char>(text));
    }
  }
}

}  // namespace warpsim::sass
