#include "program/callers.hpp"

#include <algorithm>

#include "guest/signalling.hpp"

namespace warpsim::program {

void CallingThread::answer(driver::Error error) {
  const auto order_count = static_cast<std::ptrdiff_t>(std::min(orders.size(), slot.orders.size()));
  std::copy_n(orders.begin(), order_count, slot.orders.begin());
  orders.erase(orders.begin(), orders.begin() + order_count);
  slot.order_count = order_count;
  slot.printed_bytes = printed.copy(slot.printed.data(), slot.printed.size(), printed_sent);
  printed_sent += slot.printed_bytes;
  if (printed_sent == printed.size()) {
    printed.clear();
    printed_sent = 0;
  }
  slot.error = static_cast<std::int32_t>(error);
  slot.has_more = !orders.empty() || !printed.empty();
  slot.reports_sleeps = state.has_queued_work;
  slot.state.value = guest::Slot::Answered;
  announce(slot.state);
}

std::vector<CallingThread*> Callers::asking() {
  std::vector<CallingThread*> found;
  for (std::size_t index = 0; index < channel_.slots_in_use(); ++index) {
    guest::Slot& slot = channel_.slots[index];
    if (slot.state.value != guest::Slot::Asked) continue;
    auto known = threads_.find(index);
    if (known == threads_.end() || known->second.id != slot.thread) {
      if (const auto ended = threads_.extract(index)) on_end_(ended.mapped().state);
      known = threads_.emplace(index, CallingThread{slot, slot.thread, {.id = ++threads_seen_}}).first;
    }
    if (!known->second.is_waiting()) found.push_back(&known->second);
  }
  return found;
}

std::vector<CallingThread*> Callers::waiting() {
  std::vector<CallingThread*> found;
  for (auto& [index, thread] : threads_) {
    if (thread.is_waiting()) found.push_back(&thread);
  }
  return found;
}

int Callers::working() const {
  return static_cast<int>(std::ranges::count_if(threads_, [](const auto& entry) {
    return entry.second.state.has_queued_work && entry.second.slot.thread == entry.second.id;
  }));
}

void Callers::clear(const guest::Slot* newcomer) {
  std::erase_if(threads_, [newcomer](const auto& entry) {
    guest::Slot& slot = entry.second.slot;
    if (&slot == newcomer) return false;
    // Unless its thread left it, and one of the next process has it by now.
    if (std::int32_t owner = entry.second.id; slot.thread == owner) {
      slot.state.value = guest::Slot::Answered;
      slot.thread = 0;
    }
    return true;
  });
}

std::set<int> ids_of(const std::vector<CallingThread*>& threads) {
  std::set<int> ids;
  for (const CallingThread* thread : threads) ids.insert(thread->id);
  return ids;
}

}  // namespace warpsim::program
