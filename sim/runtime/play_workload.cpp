#include "runtime/play_workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <map>
#include <utility>
#include <variant>
#include <vector>

#include "support/error.hpp"
#include "support/output_file.hpp"
#include "workload/npy.hpp"

namespace warpsim {
namespace {

/// Turns steps into calls on a device.
class StepPlayer {
 public:
  StepPlayer(Device& device, bool untimed) : device_(device), untimed_(untimed) {}

  bool play(Step step) {
    std::visit([&](auto& action) { submit(step.stream, std::move(action)); }, step.action);
    return !device_.stopped();
  }

 private:
  void submit(const Stream& stream, Launch launch) {
    launch.timed = !untimed_;
    device_.launch(stream, std::move(launch));
  }
  void submit(const Stream& stream, const Copy& copy) { device_.copy(stream, copy); }
  void submit(const Stream& stream, const Memset& memset) { device_.memset(stream, memset); }
  void submit(const Stream& stream, SymbolWrite write) { device_.write_symbol(stream, std::move(write)); }
  void submit(const Stream& stream, const AllReduce& all_reduce) { device_.all_reduce(stream.name, all_reduce); }
  void submit(const Stream& stream, const RecordEvent& record) { events_[record.event] = device_.record(stream); }
  void submit(const Stream& stream, const WaitForEvent& wait) { device_.wait(stream, *events_.at(wait.event)); }
  void submit(const Stream& /*stream*/, Synchronize /*synchronize*/) { device_.synchronize(); }

  Device& device_;
  bool untimed_;
  std::map<std::string, std::shared_ptr<const Event>> events_;
};

/// Unwinds out of a comparison or a dump.
struct ReadInterrupted : std::exception {};

std::filesystem::path dump_path(const std::filesystem::path& folder, const Buffer& buffer) {
  return folder / (buffer.allocation.name + ".npy");
}

void prepare_dump(const PlayOptions& options, const std::vector<Buffer>& buffers) {
  make_output_folder(options.dump_buffers);
  if (options.files == nullptr) return;
  for (const Buffer& buffer : buffers) {
    options.files->claim_output(dump_path(options.dump_buffers, buffer), "--dump-buffers");
  }
}

void dump_buffer(const std::filesystem::path& folder, const Buffer& buffer, BufferId id, const BufferReader& read) {
  constexpr Bytes kWrittenAtOnce = mebibytes(1);
  OutputFile file(dump_path(folder, buffer));
  file.stream() << npy_header(buffer.type, buffer.count);
  std::vector<char> bytes;
  for (Bytes done; done < buffer.allocation.size && file.stream(); done += kWrittenAtOnce) {
    bytes.resize(as_size(std::min(kWrittenAtOnce, buffer.allocation.size - done)));
    read({id, done}, std::as_writable_bytes(std::span(bytes)));
    file.stream().write(bytes.data(), std::ssize(bytes));
  }
  file.commit();
}

void examine_buffers(const Workload& workload, const Device& device, const PlayOptions& options, RunResults& results) {
  const BufferReader read = [&](BufferPlace from, std::span<std::byte> bytes) {
    if (options.keep_going && !options.keep_going()) throw ReadInterrupted();
    device.read(from, bytes);
  };
  const std::vector<Buffer>& buffers = workload.buffers();
  try {
    for (const Expectation& expectation : workload.expectations()) {
      if (!options.checks_expectations) break;
      const Expectation::Verdict verdict = expectation.check(read);
      results.expectations.push_back({buffers[expectation.buffer()].allocation.name, verdict.met, verdict.detail});
    }
    for (const BufferId id : options.kept_buffers) {
      KeptBuffer kept{buffers[id].type, std::vector<std::byte>(as_size(buffers[id].allocation.size))};
      read({id}, kept.bytes);
      results.buffers[buffers[id].allocation.name] = std::move(kept);
    }
    if (options.dump_buffers.empty()) return;
    for (BufferId id = 0; id < buffers.size(); ++id) dump_buffer(options.dump_buffers, buffers[id], id, read);
  } catch (const ReadInterrupted&) {
    results.stopped_by = "interrupted";
  }
}

}  // namespace

RunResults play_workload(Workload& workload, Device& device, const PlayOptions& options) {
  for (const Buffer& buffer : workload.buffers()) device.allocate(buffer.allocation);
  return play_steps(workload, device, options);
}

RunResults play_steps(Workload& workload, Device& device, const PlayOptions& options) {
  for (const KernelUse& use : workload.kernel_uses()) device.load(*use.kernel, use.gpu);
  if (!options.dump_buffers.empty()) prepare_dump(options, workload.buffers());

  StepPlayer player(device, options.untimed);
  for (int pass = 0; pass < options.passes && !device.stopped(); ++pass) {
    workload.for_each_step([&](Step step) { return player.play(std::move(step)); });
  }

  RunResults results;
  results.workload = workload.name();
  results.parameters = workload.parameters();
  results.untimed = options.untimed;
  results.warnings = workload.warnings();
  device.finish(results);
  if (!device.stopped() && !results.results_waived) examine_buffers(workload, device, options, results);
  return results;
}

}  // namespace warpsim
