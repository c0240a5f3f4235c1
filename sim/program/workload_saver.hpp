#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "driver/regions.hpp"
#include "runtime/warning_list.hpp"
#include "support/command_files.hpp"

namespace warpsim::program {

/// Follows what a program asks of the GPU, and writes it as a workload: FOLDER/workload.json, with the code and the
/// data that the host supplied. Throws InputError for what a workload cannot say, and warns of what it cannot time.
class WorkloadSaver final : public driver::Observer {
 public:
  /// Makes the folder. Call it before the program starts.
  static void claim_folder(const std::filesystem::path& folder, CommandFiles& files);

  /// The references must outlive this.
  WorkloadSaver(const std::filesystem::path& folder, CommandFiles& files, WarningList& warnings, int gpus,
                Bytes capacity);
  WorkloadSaver(const WorkloadSaver&) = delete;
  WorkloadSaver& operator=(const WorkloadSaver&) = delete;
  ~WorkloadSaver() override;

  /// Those of the driver that this observes, before it has any.
  void follow(driver::Regions& regions);
  void write(const std::string& name) const;

  void on_allocate(const driver::Region& region) override;
  void on_variable(const driver::Region& region, const std::shared_ptr<const Module>& module) override;
  void on_launch(const Stream& stream, const Launch& launch) override;
  std::function<void()> on_transfer(const Stream& stream, const Transfer& transfer) override;
  void on_other_work(std::string_view what, bool orders_work) override;
  void on_mark(const Stream& stream, const Event& event) override;
  void on_wait(const Stream& stream, const Event& event) override;
  void on_host_wait() override;
  void before_gpu_runs() override;
  void after_gpu_runs() override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsim::program
