#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <variant>
#include <vector>

#include "report/caveats.hpp"
#include "report/origin_shares.hpp"
#include "report/reports.hpp"
#include "report/sampling_text.hpp"
#include "report/text_sections.hpp"
#include "report/verdict.hpp"
#include "report/wording.hpp"
#include "support/quantity_text.hpp"

namespace warpsim {
namespace {

std::string verdict_text(std::string_view subject, Picoseconds time, const Verdict& verdict,
                         const TerminalStyle& style) {
  const std::string opening = fmt::format("{} {}", subject, style.paint(Ink::Bold, rounded_text(time)));
  if (verdict.bottleneck == Bottleneck::None) return hanging("", 0, fmt::format("{}: {}", opening, verdict.evidence));
  const std::string link =
      verdict.kernel.empty() ? "," : fmt::format(". Its longest kernel, {}, is", printable(verdict.kernel));
  return hanging(
      "", 0,
      fmt::format("{}{} limited by {}: {}", opening, link, style.paint(Ink::Warning, verdict.cause), verdict.evidence));
}

std::string run_subject(const RunResults& run, const TerminalStyle& style) {
  const std::string gpus = run.gpus > 1 ? fmt::format("{} x ", run.gpus) : "";
  return fmt::format("{} on {}", style.paint(Ink::Bold, printable(run.workload)),
                     style.paint(Ink::Bold, gpus + printable(run.config.name)));
}

std::string headline(const RunResults& run, const RunFigures& figures, const TerminalStyle& style) {
  const std::string subject = run_subject(run, style);
  if (run.untimed) {
    std::int64_t instructions = 0;
    for (const LaunchResult& launch : run.launches) instructions += launch.statistics.total.states[WarpState::Selected];
    return hanging("", 0,
                   fmt::format("{} ran untimed: {} in {}.", subject, counted(instructions, "warp instruction"),
                               counted(run.launch_count(), "launch", "launches")));
  }
  const Picoseconds time = is_single_launch(run) ? run.launches.front().duration() : run.end_to_end;
  return verdict_text(subject + (run.stopped_by.empty() ? " takes" : " has run for"), time, judge_run(run, figures),
                      style);
}

std::string partial_notice(const RunResults& run, const TerminalStyle& style) {
  return run.is_partial() ? hanging(style.paint(Ink::Bad, "PARTIAL"), 9, printable(partial_text(run))) : "";
}

/// "c, d", or "7 buffers"; empty where there are none.
std::string buffers_text(const RunResults& run, bool met) {
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> names;
  for (const ExpectationResult& expectation : run.expectations) {
    if (expectation.met == met) names.push_back(printable(expectation.buffer));
  }
  return names.size() > kMostNamed ? counted(std::ssize(names), "buffer") : fmt::format("{}", fmt::join(names, ", "));
}

std::string results_line(const RunResults& run, const ReportOptions& options, const TerminalStyle& style) {
  std::vector<std::string> parts;
  if (const std::string wrong = buffers_text(run, false); !wrong.empty()) {
    parts.push_back(fmt::format("{} in {}", style.paint(Ink::Bad, "WRONG"), wrong));
  }
  if (const std::string right = buffers_text(run, true); !right.empty()) {
    parts.push_back(fmt::format("{} in {}", style.paint(Ink::Good, "as expected"), right));
  }
  // A finding ends the run with an error, so a checked run that is reported had none.
  if (options.checked) parts.emplace_back("no shared-memory races or uninitialised reads");
  return parts.empty() ? "" : labelled("Results", fmt::format("{}", fmt::join(parts, "; ")), style);
}

std::string policy_line(const PolicyCounters& counters, const TerminalStyle& style) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : counters) parts.push_back(fmt::format("{}={}", printable(name), with_commas(count)));
  return parts.empty() ? "" : labelled("Policies", fmt::format("{}", fmt::join(parts, " ")), style);
}

bool is_named(const KernelGroup& kernel, const ReportOptions& options) {
  return std::ranges::find(options.kernels, kernel.total.kernel) != options.kernels.end();
}

void add_kernel_sections(const RunResults& run, const RunFigures& figures, const ReportOptions& options,
                         const TerminalStyle& style, std::vector<std::string>& sections) {
  const KernelGroup* longest = figures.longest_kernel();
  const Bottleneck headline_bottleneck = judge_run(run, figures).bottleneck;
  for (const KernelGroup& kernel : figures.kernels) {
    if (options.kernels.empty() ? &kernel != longest : !is_named(kernel, options)) continue;
    const LaunchFigures launch = derive_figures(kernel.total, run.config);
    const Verdict verdict = judge_launch(kernel.total, launch, run.config, kernel.shares_gpu);
    std::string opening;
    if (&kernel != longest || verdict.bottleneck != headline_bottleneck) {
      opening = verdict_text(printable(kernel.total.kernel) + " takes", launch.duration, verdict, style);
    }
    sections.push_back(opening + kernel_section(kernel, run.config, style));
    // These are for those who experiment with the GPU.
    if (!options.changed_settings.empty())
      sections.back() += policy_line(kernel.total.statistics.policy_counters, style);
  }
  for (const KernelGroup& kernel : figures.kernels) {
    if (!options.kernels.empty() && !is_named(kernel, options)) continue;
    if (options.lines) sections.push_back(line_table(kernel.total, run.config, style));
    if (options.instructions) sections.push_back(instruction_table(kernel.total, run.config, style));
  }
}

}  // namespace

std::string setup_text(const RunResults& run, const ReportOptions& options) {
  std::vector<std::string> parts;
  if (!run.config.card.empty()) parts.push_back(printable(run.config.card));
  if (run.textbook) parts.emplace_back("textbook latencies");
  for (const std::string& setting : options.changed_settings) parts.push_back(printable(setting));
  if (run.cold_caches) parts.emplace_back("cold caches");
  std::vector<std::string> parameters;
  for (const auto& [name, number] : run.parameters) {
    parameters.push_back(printable(name) + std::visit([](auto value) { return fmt::format("={}", value); }, number));
  }
  if (!parameters.empty()) parts.push_back(fmt::format("{}", fmt::join(parameters, " ")));
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string text_report(const RunResults& run, const ReportOptions& options, const TerminalStyle& style) {
  const RunFigures figures = derive_figures(run);
  std::vector<std::string> sections;
  sections.push_back(partial_notice(run, style) + headline(run, figures, style));
  std::string overview = labelled("Setup", setup_text(run, options), style) + results_line(run, options, style);
  if (const std::string sampled = sampling_text(run); !sampled.empty()) overview += labelled("Sampled", sampled, style);
  if (const std::vector<std::string> others = substitutions_of(run); !others.empty())
    overview += labelled("Libraries", fmt::format("{}", fmt::join(others, ". ")), style);
  if (run.repeats > 0 && !run.untimed) overview += labelled("Repeats", repeats_text(run), style);
  if (run.folded) overview += labelled("Folded", folding_text(run), style);
  if (!run.warnings.empty()) {
    overview += labelled("Warnings", fmt::format("{}, on standard error", run.warnings.size()), style);
  }
  const bool has_system =
      !run.untimed && (!run.transfers.empty() || (run.launches.size() > 1 && run.critical_path.size() > 1));
  sections.push_back(has_system ? overview + system_section(run, figures, style) : overview);
  if (!run.untimed) {
    std::ranges::move(origin_tables(run, style), std::back_inserter(sections));
    if (figures.kernels.size() > 1) sections.push_back(kernel_table(run, figures, style));
    add_kernel_sections(run, figures, options, style, sections);
  }
  if (is_single_launch(run) && !has_system && !run.has_origins() && sections.size() > 2) {
    // The overview runs on into the kernel's lines, so that the report fits a screen.
    sections[1] += sections[2];
    sections.erase(sections.begin() + 2);
  }
  return fmt::format("{}", fmt::join(sections, "\n"));
}

}  // namespace warpsim
