#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/command_output.hpp"
#include "cli/gpu_options.hpp"
#include "config/load_config.hpp"
#include "config/setting_tree.hpp"
#include "config/settings_reference.hpp"
#include "report/counters_reference.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// A row of the listing: a setting, or one of a chosen policy's own.
struct ListedSetting {
  std::string key;
  std::string value;
  std::string provenance;  ///< empty for the texts that describe the GPU
  std::string description;
  std::string allowed;
};

std::vector<ListedSetting> listed_settings(const GpuConfig& gpu, const Setting& root) {
  const auto with_unit = [](const std::string& text, const std::string& unit) {
    return unit.empty() ? text : text + " " + unit;
  };
  std::vector<ListedSetting> rows;
  for (const Setting* setting : root.flattened()) {
    if (setting->type == Setting::Type::Group) continue;
    const std::string provenance =
        setting->type == Setting::Type::Text ? "" : gpu.provenances.text_of(setting->key, gpu.name);
    rows.push_back({setting->key, value_text(setting->get()), provenance, setting->description,
                    with_unit(setting->allowed, setting->unit)});
    for (const PolicyDescription& policy : setting->policies) {
      if (policy.name != setting->policy->name) continue;
      for (const PolicySetting& own : policy.settings) {
        rows.push_back({setting->key + "." + own.name, value_text(setting->policy->settings.at(own.name)), provenance,
                        own.description, with_unit(fmt::format("{} to {}", own.minimum, own.maximum), own.unit)});
      }
    }
  }
  return rows;
}

std::string settings_listing(const GpuConfig& gpu, const Setting& root, const std::string& filter,
                             const TerminalStyle& style) {
  constexpr int kHeadingColumn = 14;
  constexpr int kValueColumn = 50;
  constexpr int kValueWidth = 11;
  std::string text;
  for (const ListedSetting& row : listed_settings(gpu, root)) {
    if (row.key.find(filter) == std::string::npos) continue;
    const bool is_text = row.provenance.empty();
    const std::string value = is_text ? row.value : fmt::format("{:<{}} {}", row.value, kValueWidth, row.provenance);
    text += hanging(style.paint(Ink::Bold, row.key), is_text ? kHeadingColumn : kValueColumn, printable(value));
    if (!filter.empty()) text += hanging("", 4, fmt::format("{} [{}]", row.description, row.allowed));
  }
  if (text.empty())
    throw InputError(fmt::format("no setting has {} in its key{}", in_quotes(filter), root.suggestion(filter)));
  return filter.empty() ? text + "\n'warpsim settings KEY' explains those whose key holds KEY.\n" : text;
}

ExitStatus show_settings(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  GpuConfig gpu = chosen_gpu(invocation, "a100");
  const std::string listing = settings_listing(gpu, setting_tree(gpu, invocation.policies), arguments.value("KEY"),
                                               invocation.console.out_style);
  claim_option_files(invocation, {"json", "schema", "markdown", "counters"});
  write_option_file(invocation, "json", config_file_json(gpu, invocation.policies));
  write_option_file(invocation, "schema", config_schema_json(invocation.policies));
  write_option_file(invocation, "markdown", settings_reference_page(invocation.policies));
  write_option_file(invocation, "counters", counters_reference_page());
  if (!arguments.has("json") && !arguments.has("schema") && !arguments.has("markdown") && !arguments.has("counters"))
    invocation.console.out << listing;
  return ExitStatus::Done;
}

}  // namespace

Command settings_command() {
  return {.name = "settings",
          .summary = "show and explain a GPU's settings",
          .description =
              "Lists every setting with the value that it has after the GPU's files, --textbook and --set are applied, "
              "and how that value is known: from a datasheet, measured, fitted or assumed.",
          .operands = {{"KEY", "show only the settings whose key holds this, with their meanings and ranges", false}},
          .groups = {gpu_options("a100"),
                     {"Files to write instead (- is standard output)",
                      {{"json", "FILE", "the resolved config, which --gpu reads back"},
                       {"schema", "FILE", "the JSON Schema of config files"},
                       {"markdown", "FILE", "the reference page of all settings and policies"},
                       {"counters", "FILE", "the reference page of what a launch counts"}}}},
          .examples = {"warpsim settings --gpu h100", "warpsim settings sm.l1",
                       "warpsim settings --gpu h100 --set sm.count=144 --json my_gpu.json"},
          .run = show_settings};
}

}  // namespace warpsim
