#include "program/attached_process.hpp"

#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>
#include <thread>

#include "guest/signalling.hpp"
#include "runtime/box.hpp"
#include "support/arithmetic.hpp"

namespace warpsim::program {
namespace {

using guest::Order;
using guest::Slot;

/// `transfer` is process_vm_readv or process_vm_writev.
template <class Transfer>
bool transfer_memory(Transfer transfer, const ProcessView* process, DeviceAddress address, void* bytes,
                     std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const iovec local{static_cast<char*>(bytes) + done, size - done};
    const iovec remote{reinterpret_cast<void*>(address + done), size - done};  // NOLINT(performance-no-int-to-ptr)
    ssize_t count = process == nullptr ? 0 : transfer(process->id(), &local, 1, &remote, 1, 0);
    if (count < 0 && errno == ESRCH) {
      // Its first thread may have ended before the others.
      const std::vector<ProcessView::Thread> left = process->threads();
      count = left.empty() ? 0 : transfer(left.front().id, &local, 1, &remote, 1, 0);
    }
    if (count < 0 && (errno == EPERM || errno == ENOSYS)) {
      checked(-1,
              "reach the program's memory (kernel.yama.ptrace_scope must be 0 or 1, and a container must allow "
              "process_vm_readv)");
    }
    if (count <= 0) return false;
    done += static_cast<std::size_t>(count);
  }
  return true;
}

std::uint64_t offset_of(AddressRange range) {
  return guest::kChannelBytes + range.address - driver::kFirstDeviceAddress;
}

Order order_for(Order::Kind kind, AddressRange range) {
  return {.kind = kind,
          .address = range.address,
          .size = round_up(as_size(range.size), page_size()),
          .offset = offset_of(range)};
}

/// Sorted, with those that meet joined.
std::vector<AddressRange> joined(std::vector<AddressRange> ranges) {
  std::ranges::sort(ranges, {}, &AddressRange::address);
  std::vector<AddressRange> whole;
  for (const AddressRange& range : ranges) {
    if (whole.empty() || whole.back().end() < range.address) whole.push_back(range);
    whole.back().size = std::max(whole.back().size, as_bytes(range.end() - whole.back().address));
  }
  return whole;
}

}  // namespace

void AttachedProcess::detach() {
  view_.reset();
  orders_.clear();
  service_orders_.clear();
  earlier_touches_.clear();
  has_service_ = is_service_busy_ = false;
  calls_returned_ = calls_queued_;
  guest::Channel& channel = file_.channel();
  channel.service_state.value = Slot::Answered;
  channel.service_thread = 0;
  channel.has_managed_memory = false;
}

bool AttachedProcess::keep_service_busy() {
  guest::Channel& channel = file_.channel();
  if (is_service_busy_ && channel.service_state.value == Slot::Answered) {
    if (service_orders_.front().kind != Order::Kind::ForgetPages) ++calls_returned_;
    service_orders_.pop_front();
    is_service_busy_ = false;
  }
  if (is_service_waiting_for_order()) {
    channel.service_order = service_orders_.front();
    channel.service_state.value = Slot::Asked;
    announce(channel.service_state);
    is_service_busy_ = true;
  }
  return is_service_busy_;
}

bool AttachedProcess::is_service_waiting_for_order() const { return !is_service_busy_ && !service_orders_.empty(); }

std::vector<AttachedProcess::Touches> AttachedProcess::watch_pages(const std::vector<AddressRange>& ranges) {
  using namespace std::chrono_literals;
  if (keep_service_busy()) return {};
  std::vector<Touches> touches;
  for (const AddressRange& range : ranges) {
    const std::vector<AddressRange>& lately = touches.emplace_back(Touches{view_->mapped_pages(range)}).lately;
    if (!lately.empty()) service_orders_.push_back(order_for(Order::Kind::ForgetPages, range));
    earlier_touches_.insert(earlier_touches_.end(), lately.begin(), lately.end());
  }
  if (service_orders_.empty()) return touches;
  earlier_touches_ = joined(std::move(earlier_touches_));
  for (const auto given_up = file_.real_time() + 100ms; keep_service_busy(); std::this_thread::sleep_for(20us)) {
    if (file_.real_time() > given_up) return {};
  }
  std::this_thread::sleep_for(50us);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    touches[i].are_constant = !touches[i].lately.empty() && !view_->mapped_pages(ranges[i]).empty();
  }
  return touches;
}

bool AttachedProcess::read(DeviceAddress from, std::span<std::byte> bytes) const {
  return transfer_memory(process_vm_readv, view(), from, bytes.data(), bytes.size());
}

bool AttachedProcess::write(DeviceAddress to, std::span<const std::byte> bytes) const {
  return transfer_memory(process_vm_writev, view(), to, const_cast<std::byte*>(bytes.data()), bytes.size());
}

driver::FilePlace AttachedProcess::file_place(AddressRange range) {
  driver::require(file_.grow_to(offset_of(range) + round_up(as_size(range.size), as_size(mebibytes(2)))),
                  driver::Error::OutOfMemory);
  return {file_.descriptor().number(), offset_of(range)};
}

void AttachedProcess::discard(AddressRange range) {
  fallocate(file_.descriptor().number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            static_cast<off_t>(offset_of(range)), static_cast<off_t>(round_up(as_size(range.size), page_size())));
}

void AttachedProcess::map(AddressRange range, bool is_resident) {
  expect_calls();
  orders_.push_back(order_for(Order::Kind::Map, range));
  orders_.back().status = is_resident ? 1 : 0;
}

void AttachedProcess::unmap(AddressRange range) { orders_.push_back(order_for(Order::Kind::Unmap, range)); }

std::vector<AddressRange> AttachedProcess::touched_pages(const std::vector<AddressRange>& ranges) {
  file_.channel().has_managed_memory = !ranges.empty();
  if (ranges.empty() || !view_) return {};
  // A touch is a page fault, and counting those costs far less than reading page tables.
  const std::int64_t faults = view_->status().value_or(ProcessView::Status()).page_faults;
  if (std::exchange(page_faults_, faults) == faults) return {};
  const std::vector<AddressRange> earlier = std::exchange(earlier_touches_, {});
  std::vector<AddressRange> all;
  for (const AddressRange& range : ranges) {
    std::vector<AddressRange> touched = view_->mapped_pages(range);
    for (const AddressRange& part : earlier) {
      const DeviceAddress first = std::max(part.address, range.address);
      const DeviceAddress end = std::min(part.end(), range.end());
      if (first < end) touched.push_back({first, as_bytes(end - first)});
    }
    std::ranges::copy(joined(std::move(touched)), std::back_inserter(all));
  }
  return all;
}

void AttachedProcess::forget_touches(AddressRange range) {
  orders_.push_back(order_for(Order::Kind::ForgetPages, range));
}

std::function<bool()> AttachedProcess::call(const driver::HostFunction& function) {
  ++calls_queued_;
  if (view_) {
    service_orders_.push_back(
        {function.is_stream_callback ? Order::Kind::CallStreamCallback : Order::Kind::CallFunction,
         static_cast<std::int32_t>(function.status), function.function, function.data, function.stream});
  } else {
    ++calls_returned_;
  }
  return [this, number = calls_queued_] { return calls_returned_ >= number; };
}

void AttachedProcess::expect_calls() {
  if (!std::exchange(has_service_, true)) orders_.push_back({Order::Kind::StartService});
}

std::filesystem::path AttachedProcess::resolve(const std::filesystem::path& path) const {
  return view_ ? std::filesystem::path(fmt::format("/proc/{}/cwd", view_->id())) / path : path;
}

}  // namespace warpsim::program
