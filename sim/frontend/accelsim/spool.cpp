#include "frontend/accelsim/spool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "support/interruption.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::accelsim {

Spool::Spool(std::filesystem::path folder) : folder_(std::move(folder)) {
  const SignalHold hold;
  const std::filesystem::path name = folder_ / fmt::format(".warpsim-spool-{:08x}", std::random_device()());
  file_.rdbuf()->pubsetbuf(nullptr, 0);
  file_.open(name, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
  require_good();
  remove(name);
}

void Spool::spill_all(Text& text) {
  while (!text.tail.empty()) spill_page(text);
  text.tail.shrink_to_fit();
}

void Spool::spill_page(Text& text) {
  if (free_pages_.empty()) free_pages_.push_back(pages_++);
  text.pages.push_back(free_pages_.back());
  free_pages_.pop_back();
  const std::size_t bytes = std::min(kPageBytes, text.tail.size());
  file_.seekp(static_cast<std::streamoff>(text.pages.back() * kPageBytes));
  file_.write(text.tail.data(), static_cast<std::streamsize>(bytes));
  require_good();
  text.spilled += bytes;
  text.tail.erase(0, bytes);
}

void Spool::drain(Text& text, std::ostream& out) {
  std::array<char, kPageBytes> contents{};
  for (const std::uint32_t page : text.pages) {
    const auto bytes = static_cast<std::streamsize>(std::min(kPageBytes, text.spilled));
    file_.seekg(static_cast<std::streamoff>(page * kPageBytes));
    file_.read(contents.data(), bytes);
    require_good();
    out.write(contents.data(), bytes);
    text.spilled -= static_cast<std::size_t>(bytes);
    free_pages_.push_back(page);
  }
  out << std::exchange(text, {}).tail;
}

void Spool::require_good() const {
  if (file_) return;
  throw InputError(fmt::format("{}: cannot write there: {}", folder_.string(), std::generic_category().message(errno)));
}

}  // namespace warpsim::accelsim
