#include "frontend/accelsim/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/iostreams/device/file.hpp>
#include <boost/iostreams/filter/lzma.hpp>
#include <boost/iostreams/filtering_streambuf.hpp>
#include <cerrno>
#include <system_error>
#include <utility>

#include "frontend/sass/scanner.hpp"
#include "support/input_file.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::accelsim {
namespace {

/// A template's mangled name can be long.
constexpr std::size_t kLongestLine = 1 << 20;
constexpr std::size_t kReadAtOnce = 4096;

}  // namespace

LineReader::LineReader(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code absent;
  if (std::filesystem::exists(path_, absent) && !std::filesystem::is_regular_file(path_, absent)) {
    throw InputError(fmt::format("{}: a trace is read twice, so it must be an ordinary file", path_.string()));
  }
  const boost::iostreams::file_source file(path_.string(), std::ios::binary);
  if (!file.is_open()) {
    throw InputError(fmt::format("{}: cannot read it: {}", path_.string(), std::generic_category().message(errno)));
  }
  auto chain = std::make_unique<boost::iostreams::filtering_istreambuf>();
  if (extension_of(path_) == ".xz") chain->push(boost::iostreams::lzma_decompressor());
  chain->push(file);
  source_ = std::move(chain);
}

std::string_view LineReader::next() {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  while (std::optional<std::string_view> line = next_raw()) {
    if (++line_ == 1 && line->starts_with(kByteOrderMark)) line->remove_prefix(kByteOrderMark.size());
    if (const std::string_view text = sass::Scanner::trim(*line); !text.empty()) return text;
  }
  return {};
}

std::string LineReader::place() const { return fmt::format("{}:{}", path_.string(), std::max<std::int64_t>(line_, 1)); }

void LineReader::fail(std::string_view cause) const { throw InputError(fmt::format("{}: {}", place(), cause)); }

std::optional<std::string_view> LineReader::next_raw() {
  std::size_t end = text_.find('\n', used_);
  while (end == std::string::npos) {
    text_.erase(0, std::exchange(used_, 0));
    const std::size_t searched = text_.size();
    if (searched > kLongestLine) {
      ++line_;
      fail("the line is longer than the limit of 1 MiB");
    }
    if (!read_more()) {
      if (text_.empty()) return std::nullopt;
      text_ += '\n';
    }
    end = text_.find('\n', searched);
  }
  const std::size_t start = std::exchange(used_, end + 1);
  return std::string_view(text_).substr(start, end - start);
}

bool LineReader::read_more() {
  const std::size_t kept = text_.size();
  text_.resize(kept + kReadAtOnce);
  try {
    text_.resize(kept + static_cast<std::size_t>(source_->sgetn(&text_[kept], kReadAtOnce)));
  } catch (const boost::iostreams::lzma_error&) {
    fail("the xz data is damaged or cut short after this line");
  } catch (const std::ios_base::failure& failure) {
    fail("cannot read on: " + failure.code().message());
  }
  return text_.size() > kept;
}

}  // namespace warpsim::accelsim
