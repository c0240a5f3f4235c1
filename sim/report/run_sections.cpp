#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "report/origin_shares.hpp"
#include "report/text_sections.hpp"
#include "report/verdict.hpp"
#include "report/wording.hpp"
#include "support/quantity_text.hpp"

namespace warpsim {
namespace {

std::string link_table(const RunFigures& figures, const TerminalStyle& style) {
  TextTable table({{"Link      ", Align::Left}, {"moved"}, {"rate"}, {"of peak"}, {"time busy"}});
  for (const LinkFigures& link : figures.links) {
    const std::string name = link.name == "disk" ? link.name : resource_text(link.name);
    table.add_row({link.count > 1 ? fmt::format("{} (x{})", name, link.count) : name, rounded_text(link.bytes),
                   rounded_text(link.bytes_per_second, "B/s"), percent_text(link.of_peak),
                   share_bar(link.busy_share, style)});
  }
  return table.text(style);
}

std::string copies_against_kernels(const RunResults& run, const RunFigures& figures) {
  std::vector<std::string> parts;
  if (!run.launches.empty()) parts.push_back("kernels " + rounded_text(figures.kernel_time));
  if (!run.transfers.empty()) parts.push_back("copies " + rounded_text(figures.copy_time));
  if (figures.kernel_time > Picoseconds(0) && !run.transfers.empty()) {
    parts.back() +=
        fmt::format(" ({}x the kernels)", figure_text(figures.copy_time.real() / figures.kernel_time.real()));
    parts.push_back(figures.overlap_time > Picoseconds(0) ? "overlap " + rounded_text(figures.overlap_time)
                                                          : "no overlap");
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// With its block size, where that is needed to tell it from another row.
std::string kernel_label(const KernelGroup& kernel, const RunFigures& figures, int columns) {
  const LaunchResult& launch = kernel.total;
  const auto rows =
      std::ranges::count(figures.kernels, launch.kernel, [](const KernelGroup& each) { return each.total.kernel; });
  const std::string block = rows > 1 ? fmt::format(" ({})", extent_text(launch.shape.block)) : "";
  return shortened(printable(launch.kernel), columns - display_width(block)) + block;
}

}  // namespace

std::string system_section(const RunResults& run, const RunFigures& figures, const TerminalStyle& style) {
  std::vector<std::string> waits;
  for (const CriticalPathShare& share : figures.critical_path) {
    const double part = ratio(share.time.real(), run.end_to_end.real());
    if (part >= 0.0005) waits.push_back(fmt::format("{} {}", resource_text(share.waited_for), percent_text(part)));
  }
  std::string text = labelled("Busy", copies_against_kernels(run, figures), style);
  if (!waits.empty()) text += labelled("Waited for", fmt::format("{}", fmt::join(waits, ", ")), style);
  return figures.links.empty() ? text : text + '\n' + link_table(figures, style);
}

std::string kernel_table(const RunResults& run, const RunFigures& figures, const TerminalStyle& style) {
  constexpr std::size_t kMostKernelRows = 6;
  std::vector<const KernelGroup*> kernels;
  kernels.reserve(figures.kernels.size());
  for (const KernelGroup& kernel : figures.kernels) kernels.push_back(&kernel);
  // The longest, but in the order in which they ran.
  std::ranges::stable_sort(kernels, {}, [](const KernelGroup* kernel) { return -kernel->total.duration().count(); });
  kernels.resize(std::min(kernels.size(), kMostKernelRows));
  std::ranges::sort(kernels);

  const Picoseconds all = summed_kernel_time(run);
  std::vector<std::vector<std::string>> rows;
  for (const KernelGroup* kernel : kernels) {
    const LaunchFigures launch = derive_figures(kernel->total, run.config);
    const Verdict verdict = judge_launch(kernel->total, launch, run.config, kernel->shares_gpu);
    rows.push_back({"", with_commas(kernel->total.count()), rounded_text(launch.duration),
                    percent_text(ratio(launch.duration.real(), all.real())),
                    rounded_text(launch.traffic[MemoryLevel::Dram].bytes), verdict.cause});
  }
  const auto table_with = [&](int label_columns) {
    TextTable table(
        {{"Kernel    ", Align::Left}, {"runs"}, {"time"}, {"share"}, {"DRAM"}, {"limited by", Align::Left}});
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i].front() = style.paint(Ink::Accent, kernel_label(*kernels[i], figures, label_columns));
      table.add_row(rows[i]);
    }
    return table;
  };
  // The names get what room the rest leaves.
  constexpr int kLeastLabelColumns = 20;
  int widest = 0;
  for (const std::string& line : table_with(kLeastLabelColumns).lines(style))
    widest = std::max(widest, display_width(line));
  std::string text = table_with(kLeastLabelColumns + std::max(kScreenColumns - widest, 0)).text(style);
  if (figures.kernels.size() > kernels.size()) {
    const auto rest = std::ssize(figures.kernels) - std::ssize(kernels);
    text +=
        style.paint(Ink::Faint, fmt::format("and {}: see --kernel, or --csv", counted(rest, "shorter kernel"))) + '\n';
  }
  return text;
}

}  // namespace warpsim
