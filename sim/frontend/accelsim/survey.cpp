// The first reading of traces.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "frontend/accelsim/inference.hpp"
#include "frontend/accelsim/trace_reader.hpp"
#include "frontend/accelsim/traced_code.hpp"
#include "frontend/accelsim/traced_run.hpp"
#include "frontend/accelsim/warp_cursor.hpp"
#include "frontend/sass/scanner.hpp"
#include "support/arithmetic.hpp"
#include "support/input_file.hpp"
#include "support/quantity_text.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::accelsim {
namespace {

constexpr Bytes kLargestList = mebibytes(256);
constexpr Bytes kLargestCopy = gibibytes(1024);
constexpr std::size_t kMostOpcodeWarnings = 20;

/// ".traceg" for both kernel-1.traceg and kernel-1.traceg.xz.
std::string form_of(const std::filesystem::path& path) {
  return extension_of(extension_of(path) == ".xz" ? path.stem() : path);
}

bool is_launch_trace(const std::filesystem::path& path) {
  const std::string form = form_of(path);
  return form == ".traceg" || form == ".trace" || form == ".tracez";
}

void refuse_other_forms(const std::filesystem::path& path) {
  if (form_of(path) == ".trace") {
    throw InputError(fmt::format(
        "{}: this is the tracer's raw output; Accel-Sim's post-traces-processing makes .traceg files and kernelslist.g",
        path.string()));
  }
  if (form_of(path) == ".tracez") {
    throw InputError(
        fmt::format("{}: warpsim reads .traceg, to which Accel-Sim's traceDsm converts this", path.string()));
  }
}

class Survey {
 public:
  explicit Survey(const Warn& warn) : warn_(warn) {}

  void read_list(const std::filesystem::path& path) {
    const std::string text = read_text_file(path, kLargestList);
    run_.input_files.push_back(path);
    sass::Scanner lines(text);
    for (std::int64_t number = 1; !lines.done(); ++number) {
      read_command(sass::Scanner::trim(lines.until("\n")), path, fmt::format("{}:{}", path.string(), number));
    }
    if (kernels_.empty()) throw InputError(fmt::format("{}: the list names no kernel's trace", path.string()));
  }

  void read_launch(const std::filesystem::path& path) {
    refuse_other_forms(path);
    TraceReader reader(path);
    run_.input_files.push_back(path);
    const TraceHeader& header = reader.header();
    std::shared_ptr<TracedCode>& code = kernels_[{header.symbol, header.registers, header.shared}];
    if (!code) code = std::make_shared<TracedCode>(header);

    const TraceReader::Numbering number = [&](const TracedInstruction& traced) {
      const std::optional<std::uint32_t> known = code->find(traced);
      return known ? *known : code->add(traced, infer_and_warn(traced, reader.lines()));
    };
    std::int64_t blocks = 0;
    std::int64_t empty_warps = 0;
    for (BlockTrace block; reader.read_block(block, number); ++blocks) {
      for (const WarpTrace& warp : block) {
        empty_warps += warp.steps.empty() ? 1 : 0;
        measure_local_memory(warp, header, *code);
      }
    }

    const bool is_whole = blocks == header.grid.volume();
    if (!is_whole) {
      warn(fmt::format("{}: the file ends with {} of the grid's {} blocks, so only those run", reader.lines().place(),
                       with_commas(blocks), with_commas(header.grid.volume())));
    }
    if (empty_warps > 0) {
      warn(fmt::format("{}: each warp with no instructions issues one EXIT; there are {}", path.string(),
                       with_commas(empty_warps)));
    }
    run_.commands.emplace_back(TracedLaunch{path,
                                            code,
                                            code->module(),
                                            {is_whole ? header.grid : Dim3{blocks}, header.block},
                                            header.grid.volume() - blocks});
  }

  TracedRun finish() && {
    for (const auto& [identity, code] : kernels_) code->link();
    return std::move(run_);
  }

 private:
  void warn(std::string text) {
    warn_(text);
    run_.warnings.push_back(std::move(text));
  }

  void read_command(std::string_view line, const std::filesystem::path& list, const std::string& place) {
    if (line.empty() || line.starts_with("MemcpyDtoH")) return;
    if (line == kPartialListMark) {
      run_.is_cut_list = true;
      return warn(place + ": the run that wrote this list was stopped, so launches are missing");
    }
    if (line.starts_with("MemcpyHtoD")) return read_copy(line, place);
    if (!line.starts_with("kernel") && !is_launch_trace(line)) {
      if (!std::exchange(skipped_a_line_, true)) {
        warn(fmt::format("{}: skipping {}, and any other line that is no copy or kernel", place, in_quotes(line)));
      }
      return;
    }
    const std::filesystem::path trace = list.parent_path() / line;
    std::error_code absent;
    if (!std::filesystem::exists(trace, absent)) {
      throw InputError(fmt::format("{}: there is no file {} beside the list", place, in_quotes(line)));
    }
    read_launch(trace);
  }

  void read_copy(std::string_view line, const std::string& place) {
    sass::Scanner fields(line);
    fields.until(",");
    const auto address = sass::parse_unsigned(sass::Scanner::trim(fields.until(",")), 16);
    const auto size = sass::parse_unsigned(sass::Scanner::trim(fields.rest()));
    if (!address || !size || std::cmp_greater(*size, kLargestCopy.count())) {
      throw InputError(fmt::format("{}: expected MemcpyHtoD,ADDRESS,BYTES with at most {}, not {}", place,
                                   exact_text(kLargestCopy), in_quotes(line)));
    }
    if (*size > 0) run_.commands.emplace_back(TracedCopy{as_bytes(*size)});
  }

  Instruction infer_and_warn(const TracedInstruction& traced, const LineReader& lines) {
    InferredInstruction inferred = infer_instruction(traced);
    if (!inferred.stand_in.empty() && unknown_opcodes_.insert(inferred.instruction.opcode).second) {
      if (unknown_opcodes_.size() <= kMostOpcodeWarnings) {
        warn(fmt::format("{}: unknown opcode {}, timed as {}", lines.place(), traced.mnemonic, inferred.stand_in));
      } else if (unknown_opcodes_.size() == kMostOpcodeWarnings + 1) {
        warn(fmt::format("{}: more unknown opcodes follow", lines.place()));
      }
    }
    return std::move(inferred.instruction);
  }

  static void measure_local_memory(const WarpTrace& warp, const TraceHeader& header, TracedCode& code) {
    const auto may_be_local = [&](const TraceStep& step) {
      const MemorySpace space = code.usage_of(step.instruction).memory.space;
      return step.addresses != TraceStep::Addresses::None &&
             (space == MemorySpace::Local || space == MemorySpace::Generic);
    };
    if (std::ranges::none_of(warp.steps, may_be_local)) return;
    TracedAddresses addresses{};
    for (WarpCursor cursor(warp); !cursor.done();) {
      const TraceStep& step = cursor.take(addresses);
      if (!may_be_local(step)) continue;
      const MemoryUsage& usage = code.usage_of(step.instruction).memory;
      for (const int lane : SetBits(step.lanes)) {
        if (usage.space == MemorySpace::Local || header.space_of(addresses[lane]) == MemorySpace::Local) {
          code.note_local_access(header.offset_of(addresses[lane]), usage.bytes_per_lane);
        }
      }
    }
  }

  const Warn& warn_;
  /// By symbol, registers and shared memory.
  std::map<std::tuple<std::string, int, Bytes>, std::shared_ptr<TracedCode>> kernels_;
  std::set<std::string> unknown_opcodes_;
  bool skipped_a_line_ = false;
  TracedRun run_;
};

}  // namespace

bool is_trace_file(const std::filesystem::path& path) {
  return is_launch_trace(path) || extension_of(path) == ".g" || boost::iequals(path.filename().string(), "kernelslist");
}

TracedRun survey_traces(const std::filesystem::path& path, const Warn& warn) {
  Survey survey(warn);
  if (is_launch_trace(path)) {
    survey.read_launch(path);
  } else {
    survey.read_list(path);
  }
  return std::move(survey).finish();
}

}  // namespace warpsim::accelsim
