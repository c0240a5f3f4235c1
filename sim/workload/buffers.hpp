#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/gpu_config.hpp"
#include "workload/operations.hpp"
#include "workload/values.hpp"
#include "workload/workload_file.hpp"

namespace warpsim {

struct Buffer {
  /// Of a buffer on all GPUs, the name is NAME.gpuN. It is fit to be a file's name.
  Allocation allocation;
  ElementType type = ElementType::F32;
  std::int64_t count = 0;
  bool on_all_gpus = false;
  JsonInput declaration;

  [[nodiscard]] bool on_device() const { return allocation.kind == MemoryKind::Device; }
};

/// A workload's buffers. One that is on all GPUs has an entry for each, in their order.
class BufferTable {
 public:
  /// Throws InputError, for buffers that the GPU cannot hold too.
  BufferTable(const std::optional<JsonInput>& declarations, Parameters parameters, std::filesystem::path folder,
              int gpus, const GpuConfig& config, GivenContents contents = {});

  /// Indexed by BufferId.
  [[nodiscard]] const std::vector<Buffer>& all() const { return buffers_; }
  [[nodiscard]] const Buffer& operator[](BufferId id) const { return buffers_[id]; }
  [[nodiscard]] bool contains(const std::string& name) const { return first_of_name_.contains(name); }
  /// `gpu` chooses among the entries of a buffer that is on all GPUs. An unknown name is blamed on `place`.
  [[nodiscard]] BufferId find(const std::string& name, int gpu, const JsonInput& place) const;

  /// The parameters of this buffer's "init" and "expect".
  [[nodiscard]] Parameters parameters_of(const Buffer& buffer) const;
  /// For values on `gpu`. It refers to `parameters` and to this table.
  [[nodiscard]] ValueScope scope(const Parameters& parameters, int gpu) const;

 private:
  void declare(const std::string& name, const JsonInput& declaration, int gpus);
  void add(Buffer buffer);
  void check_capacity(const GpuConfig& config, int gpus) const;
  /// Throws an InputError that gives the cause alone.
  [[nodiscard]] BufferId find(const std::string& name, int gpu) const;

  Parameters parameters_;
  std::filesystem::path folder_;
  /// Those that no buffer has taken yet.
  GivenContents contents_;
  std::vector<Buffer> buffers_;
  std::map<std::string, BufferId> first_of_name_;
};

/// For a name from outside the workload, which is that of none of `buffers`.
[[noreturn]] void refuse_buffer_name(const std::string& name, const std::vector<Buffer>& buffers);

/// The elements of an object with "type", "count" and "init": a buffer or a symbol's new contents.
InitialArray parse_initial_array(const JsonInput& declaration, const ValueScope& scope);

}  // namespace warpsim
