#include "runtime/play_workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <exception>
#include <map>
#include <utility>
#include <variant>
#include <vector>

#include "support/arithmetic.hpp"
#include "support/output_file.hpp"
#include "warpsim/errors.hpp"
#include "workload/npy.hpp"

namespace warpsim {
namespace {

/// Turns steps into calls on a device.
class StepPlayer {
 public:
  StepPlayer(const Workload& workload, const DeviceBuffers& buffers, bool untimed)
      : workload_(workload), buffers_(buffers), device_(buffers.device()), untimed_(untimed) {}

  bool play(Step step) {
    std::visit([&](auto& action) { submit(step.stream, std::move(action)); }, step.action);
    if (++steps_ % kStepsBetweenMarks == 0) keep_queue_short(step.stream);
    return !device_.stopped();
  }

 private:
  static constexpr std::int64_t kStepsBetweenMarks = 4096;
  static constexpr std::size_t kMarksAhead = 4;

  /// So that a long loop takes no memory ahead of its turn.
  void keep_queue_short(const Stream& stream) {
    marks_.push_back(device_.record(stream));
    if (marks_.size() < kMarksAhead) return;
    device_.synchronize(*marks_.front());
    marks_.pop_front();
  }

  [[nodiscard]] const Allocation& allocation_at(BufferPlace place) const {
    return workload_.buffers()[place.buffer].allocation;
  }
  [[nodiscard]] Box box_at(BufferPlace place, Bytes size) const {
    return line_at(buffers_.address_of(place), as_size(size));
  }

  void submit(const Stream& stream, Launch launch) {
    for (const auto& [parameter_offset, target] : launch.pointers) {
      const DeviceAddress address = buffers_.address_of(target);
      std::memcpy(&launch.parameters[parameter_offset], &address, sizeof address);
    }
    launch.timed = !untimed_;
    device_.launch(stream, std::move(launch));
  }

  void submit(const Stream& stream, const Copy& copy) {
    const Allocation& from = allocation_at(copy.from);
    const Allocation& to = allocation_at(copy.to);
    const bool is_download = from.kind == MemoryKind::Device && to.kind != MemoryKind::Device;
    device_.transfer(stream, {is_download ? from.name : to.name, box_at(copy.to, copy.size),
                              box_at(copy.from, copy.size), copy.allow_nvlink});
    if (from.kind == MemoryKind::PageableHost || to.kind == MemoryKind::PageableHost) {
      device_.synchronize(*device_.record(stream));
    }
  }

  void submit(const Stream& stream, const Memset& memset) {
    device_.transfer(
        stream, {allocation_at(memset.to).name, box_at(memset.to, memset.size), Transfer::Pattern{memset.pattern}});
  }

  void submit(const Stream& stream, SymbolWrite write) {
    const Box to = line_at(device_.address_of(*write.kernel, write.symbol, stream.gpu), write.bytes.size());
    device_.transfer(stream, {write.symbol, to, Transfer::Staged{std::move(write.bytes)}});
  }

  void submit(const Stream& stream, const AllReduce& all_reduce) {
    Reduction reduction{all_reduce.name, {}, all_reduce.type, all_reduce.count, all_reduce.allow_nvlink};
    for (const BufferPlace& part : all_reduce.parts) reduction.parts.push_back(buffers_.address_of(part));
    device_.all_reduce(stream.name, reduction);
  }

  void submit(const Stream& stream, const RecordEvent& record) { events_[record.event] = device_.record(stream); }
  void submit(const Stream& stream, const WaitForEvent& wait) { device_.wait(stream, events_.at(wait.event)); }
  void submit(const Stream& /*stream*/, Synchronize /*synchronize*/) { device_.synchronize(); }

  const Workload& workload_;
  const DeviceBuffers& buffers_;
  Device& device_;
  bool untimed_;
  std::int64_t steps_ = 0;
  std::deque<SharedEvent> marks_;
  std::map<std::string, SharedEvent> events_;
};

/// Unwinds out of a comparison or a dump.
struct ReadInterrupted : std::exception {};

std::filesystem::path dump_path(const std::filesystem::path& folder, const Buffer& buffer) {
  return folder / (buffer.allocation.name + ".npy");
}

/// The most that the folder grows by. An earlier dump's file goes only once its successor is whole.
Bytes room_for_dump(const std::filesystem::path& folder, const std::vector<Buffer>& buffers) {
  Bytes growth;
  Bytes most;
  for (const Buffer& buffer : buffers) {
    const std::filesystem::path path = dump_path(folder, buffer);
    std::error_code absent;
    if (is_stream(path) || std::filesystem::is_symlink(path, absent)) continue;
    growth += buffer.allocation.size;
    most = std::max(most, growth);
    const std::uintmax_t replaced = std::filesystem::file_size(path, absent);
    if (!absent) growth -= as_bytes(replaced);
  }
  return most;
}

void prepare_dump(const PlayOptions& options, const std::vector<Buffer>& buffers) {
  make_output_folder(options.dump_buffers);
  check_room(options.dump_buffers, room_for_dump(options.dump_buffers, buffers));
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

void examine_buffers(const Workload& workload, const DeviceBuffers& on_device, const PlayOptions& options,
                     RunResults& results) {
  const BufferReader read = [&](BufferPlace from, std::span<std::byte> bytes) {
    if (options.keep_going && !options.keep_going()) throw ReadInterrupted();
    on_device.read(from, bytes);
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

DeviceBuffers::DeviceBuffers(Device& device, const Workload& workload) : device_(device) {
  for (const Buffer& buffer : workload.buffers()) addresses_.push_back(device.allocate(buffer.allocation));
}

DeviceBuffers::DeviceBuffers(Device& device, const std::vector<Allocation>& allocations) : device_(device) {
  for (const Allocation& allocation : allocations) addresses_.push_back(device.allocate(allocation));
}

RunResults play_workload(Workload& workload, const DeviceBuffers& buffers, const PlayOptions& options) {
  Device& device = buffers.device();
  for (const KernelUse& use : workload.kernel_uses()) device.load(*use.kernel, use.gpu);
  if (!options.dump_buffers.empty()) prepare_dump(options, workload.buffers());

  StepPlayer player(workload, buffers, options.untimed);
  for (int pass = 0; pass < options.passes && !device.stopped(); ++pass) {
    workload.for_each_step([&](Step step) { return player.play(std::move(step)); });
  }

  RunResults results;
  results.workload = workload.name();
  results.parameters = workload.parameters();
  results.untimed = options.untimed;
  results.warnings = workload.warnings();
  device.finish(results);
  if (!device.stopped() && !results.results_waived) examine_buffers(workload, buffers, options, results);
  return results;
}

}  // namespace warpsim
