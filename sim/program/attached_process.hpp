#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "driver/host.hpp"
#include "program/process_view.hpp"
#include "program/shared_file.hpp"

namespace warpsim::program {

/// The process that calls CUDA, which may be the program that warpsim started, or any that that starts.
class AttachedProcess final : public driver::Host {
 public:
  /// `file` must outlive this.
  explicit AttachedProcess(SharedFile& file) : file_(file) {}

  void attach(int id) { view_.emplace(id); }
  /// It has ended. Its memory is gone, and what it has still to call counts as returned.
  void detach();
  /// Null while there is none.
  [[nodiscard]] const ProcessView* view() const { return view_ ? &*view_ : nullptr; }

  /// What the calling thread must do before its call returns.
  std::vector<guest::Order> take_orders() { return std::exchange(orders_, {}); }

  // The service thread runs host functions, and what else cannot wait for a call.
  /// Notes the end of its order, and gives it the next. Returns whether it has one.
  bool keep_service_busy();
  [[nodiscard]] bool is_service_waiting_for_order() const;
  /// A host function is running, or about to.
  [[nodiscard]] bool has_calls_pending() const { return calls_queued_ > calls_returned_; }
  [[nodiscard]] std::uint64_t calls_returned() const { return calls_returned_; }
  [[nodiscard]] int service_thread() const { return file_.channel().service_thread; }

  struct Touches {
    std::vector<AddressRange> lately;  ///< since the last watch
    bool are_constant = false;         ///< it touched the range again at once
  };
  /// For each of these mapped ranges; nothing if the service thread is busy.
  std::vector<Touches> watch_pages(const std::vector<AddressRange>& ranges);

  [[nodiscard]] bool read(DeviceAddress from, std::span<std::byte> bytes) const override;
  [[nodiscard]] bool write(DeviceAddress to, std::span<const std::byte> bytes) const override;
  driver::FilePlace file_place(AddressRange range) override;
  void discard(AddressRange range) override;
  void map(AddressRange range, bool is_resident) override;
  void unmap(AddressRange range) override;
  std::vector<AddressRange> touched_pages(const std::vector<AddressRange>& ranges) override;
  void forget_touches(AddressRange range) override;
  std::function<bool()> call(const driver::HostFunction& function) override;
  void expect_calls() override;
  [[nodiscard]] std::filesystem::path resolve(const std::filesystem::path& path) const override;

 private:
  SharedFile& file_;
  std::optional<ProcessView> view_;
  std::vector<guest::Order> orders_;
  bool has_service_ = false;
  std::deque<guest::Order> service_orders_;  ///< the first may be under way
  bool is_service_busy_ = false;
  std::uint64_t calls_queued_ = 0;
  std::uint64_t calls_returned_ = 0;
  std::int64_t page_faults_ = 0;
  /// Touches whose traces `watch_pages` has wiped.
  std::vector<AddressRange> earlier_touches_;
};

}  // namespace warpsim::program
