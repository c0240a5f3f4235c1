#include <fmt/format.h>

#include <algorithm>

#include "report/origin_shares.hpp"
#include "report/text_sections.hpp"
#include "report/wording.hpp"
#include "support/arithmetic.hpp"
#include "support/quantity_text.hpp"

namespace warpsim {
namespace {

constexpr std::size_t kMostRows = 6;
constexpr int kNameColumns = 30;

/// A path's end says most.
std::string last_of(const std::string& name) {
  std::string text = printable(name);
  if (display_width(text) > kNameColumns && text.starts_with("aten::")) text.erase(0, text.find_last_of(':') + 1);
  if (display_width(text) <= kNameColumns) return text;
  for (std::size_t cut = 0; (cut = text.find_first_of("./", cut + 1)) != std::string::npos;) {
    if (display_width(text.substr(cut)) + 2 <= kNameColumns) return "..." + text.substr(cut + 1);
  }
  return shortened(text, kNameColumns);
}

std::string breakdown_table(const Breakdown& breakdown, Picoseconds all, const TerminalStyle& style) {
  const bool is_by_line = breakdown.key == "by_line";
  const std::span shown = std::span(breakdown.shares).first(std::min(breakdown.shares.size(), kMostRows));
  int name_columns = 10;
  for (const OriginShare& share : shown) name_columns = std::max(name_columns, display_width(last_of(share.name)));
  TextTable table({{padded(breakdown.heading, name_columns), Align::Left},
                   {"runs"},
                   {"time"},
                   {"share"},
                   {is_by_line ? "" : "longest kernel", Align::Left}});
  constexpr int kFigureColumns = 26;
  for (const OriginShare& share : shown) {
    std::string remark = is_by_line ? share.text : share.longest_kernel;
    if (share.launches == 0) remark.insert(0, fmt::format("(copies {}) ", rounded_text(share.copy_time)));
    table.add_row(
        {share.name.empty() ? style.paint(Ink::Faint, "(none)") : style.paint(Ink::Accent, last_of(share.name)),
         with_commas(share.launches), rounded_text(share.kernel_time),
         percent_text(ratio(share.kernel_time.real(), all.real())),
         shortened(printable(remark), kScreenColumns - name_columns - kFigureColumns)});
  }
  const std::size_t rest = breakdown.shares.size() - shown.size();
  return table.text(style) + (rest == 0 ? "" : style.paint(Ink::Faint, fmt::format("and {} more", rest)) + '\n');
}

}  // namespace

std::vector<std::string> origin_tables(const RunResults& run, const TerminalStyle& style) {
  std::vector<std::string> tables;
  const Picoseconds all = summed_kernel_time(run);
  for (const Breakdown& breakdown : breakdowns_of(run)) tables.push_back(breakdown_table(breakdown, all, style));
  return tables;
}

}  // namespace warpsim
