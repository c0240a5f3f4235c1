#include "exec/memory/page_watch.hpp"

#include <algorithm>
#include <utility>

#include "exec/memory/allocation.hpp"

namespace warpsim::exec {

void PageWatch::note(const Touch& touch) {
  const std::scoped_lock lock(mutex_);
  touches_.push_back(touch);
}

void PageWatch::forget(const Allocation& buffer) {
  std::erase_if(touches_, [&](const Touch& touch) { return touch.buffer == &buffer; });
}

std::vector<PageWatch::Touch> PageWatch::take() {
  for (Touch& touch : touches_) touch.is_written = touch.buffer->clear_marks(touch.page);
  std::ranges::sort(touches_, {}, [](const Touch& touch) { return std::pair(touch.buffer->address(), touch.page); });
  return std::exchange(touches_, {});
}

}  // namespace warpsim::exec
