#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cudart/address_space.hpp"
#include "runtime/box.hpp"
#include "support/command_files.hpp"
#include "workload/operations.hpp"

namespace warpsim::cudart {

/// A copy, or with no source a memset.
struct Change {
  Box to;
  std::optional<Box> from;
  std::byte fill{};
};

/// Follows what a program asks of the GPU, and writes it as a workload: FOLDER/workload.json, with the code and the
/// data that the host supplied. Throws InputError for what a workload cannot say.
class WorkloadSaver {
 public:
  /// Makes the folder. Call it before the program starts.
  static void claim_folder(const std::filesystem::path& folder, CommandFiles& files);

  /// `space` and `files` must outlive this.
  WorkloadSaver(const std::filesystem::path& folder, const AddressSpace& space, CommandFiles& files);
  WorkloadSaver(const WorkloadSaver&) = delete;
  WorkloadSaver& operator=(const WorkloadSaver&) = delete;
  ~WorkloadSaver();

  void add_buffer(const Region& region);
  void add_variable(const Region& region, const Module& module);
  void add_launch(const Stream& stream, const Launch& launch);
  /// Call the result, unless it is empty, once the change has been made: only then is its data known.
  std::function<void()> add_change(const Stream& stream, const Change& change);

  void mark(const Stream& stream, std::int64_t number);
  void wait(const Stream& stream, std::int64_t mark);
  void synchronize();

  /// The host writes managed and mapped memory with no call. These tell its writes from the GPU's, if they are called
  /// before and after the GPU runs.
  void note_host_writes();
  void note_gpu_writes();

  void write(const std::string& name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsim::cudart
