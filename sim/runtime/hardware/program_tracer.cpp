#include "runtime/hardware/program_tracer.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>

#include "frontend/sass/compile_cache.hpp"
#include "runtime/hardware/cupti.hpp"
#include "runtime/hardware/injected/trace_format.hpp"
#include "runtime/hardware/kernel_tracer.hpp"
#include "support/arithmetic.hpp"
#include "support/embedded_files.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// Empty for a copy within the host, or of a texture's array.
std::optional<TransferResult::Kind> traced_transfer_kind(const cupti::Activity& record) {
  using Kind = TransferResult::Kind;
  if (record.kind == cupti::ActivityKind::Memset) return Kind::Memset;
  const std::map<std::uint8_t, Kind> kinds{{cupti::kHostToDevice, Kind::HostToDevice},
                                           {cupti::kDeviceToHost, Kind::DeviceToHost},
                                           {cupti::kDeviceToDevice, Kind::DeviceToDevice},
                                           {cupti::kPeerToPeer, Kind::PeerToPeer}};
  const auto found = kinds.find(record.direction);
  return record.kind == cupti::ActivityKind::Copy && found != kinds.end() ? std::optional(found->second) : std::nullopt;
}

void add_traced_activity(const cupti::Activity& record, const std::string& symbol, ProgramTrace& trace) {
  // What had not ended when the program did has no times.
  if (record.start_ns == 0 || record.end_ns < record.start_ns) return;
  const Picoseconds duration = nanoseconds(static_cast<std::int64_t>(record.end_ns - record.start_ns));
  if (record.kind == cupti::ActivityKind::Kernel) {
    trace.kernels.push_back({symbol, duration});
  } else if (const auto kind = traced_transfer_kind(record)) {
    TransferResult& transfer = trace.transfers.emplace_back();
    transfer.kind = *kind;
    transfer.bytes = as_bytes(record.bytes);
    transfer.pinned = record.kind != cupti::ActivityKind::Copy || (record.source_memory != cupti::kPageableMemory &&
                                                                   record.destination_memory != cupti::kPageableMemory);
    transfer.end = duration;
  }
}

}  // namespace

ProgramTracer::ProgramTracer() {
  const std::optional<SharedLibrary> cupti = open_cupti();
  if (!cupti) {
    throw InputError(
        "a program's kernels are timed by CUPTI, and libcupti is not in CUDA_HOME, /usr/local/cuda or the loader's "
        "path; --profiler uses Nsight Compute instead");
  }
  environment_ =
      environment_with({"CUDA_INJECTION64_PATH=" + sass::keep_generated_file(embedded_file("injected_tracer"), ".so"),
                        fmt::format("{}={}", injected::kCuptiVariable, cupti->path().string()),
                        fmt::format("{}={}", injected::kFolderVariable, folder_.path().string())});
}

ProgramTrace ProgramTracer::read() const {
  if (is_empty(folder_.path())) throw InputError("the program did not use CUDA, so there is nothing to measure");
  ProgramTrace trace;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() != injected::kFinished) {
      throw InputError(
          "CUPTI's records are incomplete: it does not work with this driver, another profiler is attached, or the "
          "program ended without calling exit");
    }
    std::ifstream file(path, std::ios::binary);
    cupti::Activity record{};
    std::string symbol;
    while (file.read(reinterpret_cast<char*>(&record), sizeof record) && std::getline(file, symbol, '\0')) {
      add_traced_activity(record, symbol, trace);
    }
  }
  return trace;
}

}  // namespace warpsim
