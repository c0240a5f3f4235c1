#include <fmt/format.h>

#include <filesystem>
#include <ostream>

#include "cli/card_options.hpp"
#include "cli/command_output.hpp"
#include "cli/simulation.hpp"
#include "support/subprocess.hpp"
#include "validate/calibration.hpp"
#include "validate/validation_report.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

Recording measure_microbenchmarks(const Invocation& invocation) {
  Card card;
  const Calibration draft(card.description(), invocation.arguments.value("base"), invocation.policies);
  // The profiler's run of warpsim needs the config as a file.
  const ScratchFolder scratch;
  const std::string config = scratch.write("draft.json", draft.json("draft"));
  Recording recording =
      measure_workloads(card, draft.config(), measure_request(Calibration::microbenchmarks(), config, invocation));
  write_option_file(invocation, "save-recording",
                    recording_json(recording, folder_of_recording(invocation.arguments.value("save-recording"))));
  return recording;
}

std::string changes_text(const Calibration& calibration, const TerminalStyle& style) {
  constexpr auto kLeft = TextTable::Align::Left;
  TextTable table({{"setting", kLeft}, {calibration.base()}, {"the card"}, {"from", kLeft}});
  for (const auto& [key, before, after, basis, provenance] : calibration.changes()) {
    table.add_row({key, before, after, basis.starts_with("micro_") ? basis.substr(6) : basis});
  }
  return table.text(style);
}

ExitStatus calibrate_from_arguments(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::filesystem::path output = arguments.value("CONFIG");
  const std::filesystem::path recorded = arguments.value("recording");
  refuse_together(arguments, "recording", {"save-recording"}, "measures nothing");
  invocation.files.note_inputs({recorded});
  claim_option_files(invocation, {"CONFIG", "save-recording"});
  Recording recording = recorded.empty()
                            ? measure_microbenchmarks(invocation)
                            : read_recording(JsonInput::read_file(recorded), folder_of_recording(recorded));

  invocation.log.note("fitting the latencies");
  Calibration calibration(recording.card, arguments.value("base"), invocation.policies);
  for (const RecordedWorkload& workload : recording.workloads) invocation.files.note_inputs({workload.file});
  calibration.fit(recording);
  const GpuConfig config = calibration.config();
  invocation.files.note_inputs(config.input_files);
  const std::string name = output == "-" ? "calibrated" : output.stem().string();
  if (write_option_file(invocation, "CONFIG", calibration.json(name))) return ExitStatus::Done;

  std::erase_if(recording.workloads, [](const RecordedWorkload& workload) { return workload.launches.empty(); });
  const Validation check{recording, name, compare_with_recording(recording, config, invocation.policies, {})};
  const TerminalStyle& style = invocation.console.out_style;
  invocation.console.out << changes_text(calibration, style) << times_text(check, style);
  return ExitStatus::Done;
}

}  // namespace

Command calibrate_command() {
  return {.name = "calibrate",
          .summary = "write a config for a real GPU that has no preset",
          .description =
              "Starts from the preset of the card's architecture, takes counts and sizes from the driver, and fits "
              "clocks, latencies and the host's copy rates to microbenchmarks that it runs on the card.",
          .operands = {{"CONFIG", "the file to write; - is standard output"}},
          .groups = {{"The calibration",
                      {{"base", "PRESET", "start from this preset"},
                       {"save-recording", "FILE", "keep what the microbenchmarks measured"},
                       {"recording", "FILE", "use such a file, and no card"}}}},
          .examples = {"warpsim calibrate my_card.json"},
          .run = calibrate_from_arguments};
}

}  // namespace warpsim
