#include <fmt/format.h>

#include <ostream>

#include "cli/card_options.hpp"
#include "cli/command_output.hpp"
#include "cli/gpu_options.hpp"
#include "validate/validation_report.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

ExitStatus measure_from_arguments(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::filesystem::path output = arguments.value("output");
  if (arguments.has("play-only") && !output.empty()) {
    throw InputError("--output cannot go with --play-only, which measures nothing");
  }
  claim_option_files(invocation, {"output"});
  const std::vector<std::string> operands = arguments.values("INPUT");
  if (arguments.has("play-only") && !names_programs(operands)) {
    Card card;
    const std::string gpu = gpu_for_card(card.description(), invocation);
    play_on_card(card, load_gpu(invocation, {gpu}), measure_request(operands, gpu, invocation));
    return ExitStatus::Done;
  }
  const Recording recording = measure_operands(operands, invocation);
  if (!write_option_file(invocation, "output", recording_json(recording, folder_of_recording(output)))) {
    invocation.console.out << recording_text(recording, invocation.console.out_style);
  }
  return ExitStatus::Done;
}

}  // namespace

Command measure_command() {
  return {
      .name = "measure",
      .summary = "run workloads or programs on a real NVIDIA GPU, and record it",
      .description =
          "Runs workloads on the first GPU that CUDA_VISIBLE_DEVICES leaves: compiled kernels as the cubins that "
          "warpsim simulates, and synthetic ones as generated CUDA. It records times, counters and digests of the "
          "buffers, for 'warpsim validate'. It changes none of the card's settings.\n\n"
          "A whole program runs by itself, with no profiler. The sums of its kernels' and copies' times are recorded, "
          "and so are the lines like 'time NAME: 12.3 us' that it prints.",
      .operands =
          {{"INPUT",
            "workloads, by name or JSON file; .cu files with a main; or after --, a program's path and its arguments",
            true, true}},
      .groups = {measurement_options(),
                 {"The recording",
                  {{"output", "FILE", "write the recording; - is standard output", false, 'o'},
                   {"gpu", "NAME|FILE", "the config that sizes and builds the workloads (default: the card's preset)"},
                   {"play-only", "", "only run the workloads, for a profiler to watch"}}}},
      .examples = {"warpsim measure vector_add matmul_tiled -o card.json",
                   "warpsim measure copy_overlap --caches warm --repeats 9",
                   "warpsim measure -o bfs.json -- ./bfs -n 4096"},
      .run = measure_from_arguments};
}

}  // namespace warpsim
