#include "validate/program_times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <regex>
#include <sstream>

#include "frontend/sass/kernel_name.hpp"

namespace warpsim {
namespace {

Observation& total_named(std::vector<Observation>& totals, const std::string& name) {
  const auto found = std::ranges::find(totals, name, &Observation::name);
  return found != totals.end() ? *found : totals.emplace_back(Observation{name});
}

void add_to_total(Observation& total, double nanoseconds) {
  total.figures["count"] += 1;
  total.figures[std::string(kDurationKey)] += nanoseconds;
}

/// One for each name, in the order of their first appearances.
std::vector<Observation> medians_by_name(const std::vector<Observation>& all) {
  std::vector<std::string> names;
  std::map<std::string, std::vector<Observation>> groups;
  for (const Observation& seen : all) {
    if (!groups.contains(seen.name)) names.push_back(seen.name);
    groups[seen.name].push_back(seen);
  }
  std::vector<Observation> medians(names.size());
  std::ranges::transform(names, medians.begin(), [&](const auto& name) { return median_observation(groups[name]); });
  return medians;
}

}  // namespace

Observation median_observation(const std::vector<Observation>& all) {
  std::map<std::string, std::vector<double>> figures;
  for (const Observation& seen : all) {
    for (const auto& [key, value] : seen.figures) figures[key].push_back(value);
  }
  Observation median = all.front();
  for (auto& [key, values] : figures) {
    median.figures[key] = median_of(values);
    if (key == kDurationKey) median.set_durations(whole_nanoseconds(std::move(values)));
  }
  return median;
}

void add_launch(ProgramTimes& times, const std::string& symbol, double nanoseconds) {
  add_to_total(times.all_kernels, nanoseconds);
  add_to_total(total_named(times.kernels, sass::brief_name(symbol)), nanoseconds);
}

void add_transfer(ProgramTimes& times, const TransferResult& transfer) {
  Observation& total = total_named(times.transfers, describe_transfer(transfer).name);
  add_to_total(total, in_nanoseconds(transfer.end - transfer.start));
  total.figures["bytes"] += transfer.bytes.real();
}

std::vector<Observation> printed_times(std::string_view output) {
  // std::regex takes stack in proportion to a line's length.
  constexpr std::size_t kLongestLine = 256;
  const std::regex form(R"(time (.+): +(\d{1,15}(?:\.\d*)?) ?(ns|us|ms|s)( \(host-bound\))?\s*)");
  const std::map<std::string, double> units{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  std::vector<Observation> times;
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) {
    std::smatch parts;
    if (line.size() > kLongestLine || !std::regex_match(line, parts, form)) continue;
    const double nanoseconds = std::strtod(parts.str(2).c_str(), nullptr) * units.at(parts[3]);
    times.push_back(
        {.name = parts[1], .figures = {{std::string(kDurationKey), nanoseconds}}, .host_bound = parts[4].matched});
  }
  return medians_by_name(times);
}

ProgramTimes median_of_runs(const std::vector<ProgramTimes>& runs) {
  const auto medians_of = [&](std::vector<Observation> ProgramTimes::* list) {
    std::vector<Observation> all;
    for (const ProgramTimes& run : runs) all.insert(all.end(), (run.*list).begin(), (run.*list).end());
    return medians_by_name(all);
  };
  std::vector<Observation> totals(runs.size());
  std::ranges::transform(runs, totals.begin(), &ProgramTimes::all_kernels);
  return {median_observation(totals), medians_of(&ProgramTimes::kernels), medians_of(&ProgramTimes::transfers),
          medians_of(&ProgramTimes::printed)};
}

std::string program_failure_text(int status, std::string_view output) {
  constexpr std::size_t kMostShown = 600;
  output = output.substr(0, output.find_last_not_of('\n') + 1);
  output.remove_prefix(output.size() - std::min(output.size(), kMostShown));
  return fmt::format("the program ended with status {}{}{}", status, output.empty() ? "" : ", having printed:\n",
                     output);
}

}  // namespace warpsim
