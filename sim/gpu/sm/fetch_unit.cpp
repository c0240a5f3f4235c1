#include "gpu/sm/fetch_unit.hpp"

namespace warpsim {

[[gnu::noinline]] void FetchUnit::queue_misses(SmKernelState& state) {
  for (const InstructionCache::Miss& miss : instructions_.misses()) {
    // The launch does not end before the line has come.
    ++state.requests_in_flight;
    unsent_.push_back({&state, miss});
  }
  instructions_.misses().clear();
}

void FetchUnit::advance(Cycles now) {
  for (; next_event() <= now; unsent_.pop_front()) {
    const Request& request = unsent_.front();
    SmKernelState& state = *request.kernel_state;
    --state.requests_in_flight;
    port_.send({.time = {},
                .line = LineAddress{line_number(state.code.first_line) + request.miss.index},
                .tag = MemoryPort::kCodeTag + requests_.add(request),
                .kind = RequestKind::CodeRead,
                .sectors = memory::kAllSectors},
               now, state);
  }
}

void FetchUnit::accept_reply(std::uint32_t tag, Cycles now) {
  const Request request = requests_[tag - MemoryPort::kCodeTag];
  requests_.remove(tag - MemoryPort::kCodeTag);
  request.kernel_state->note_reply(now);
  instructions_.accept(request.kernel_state->code, request.miss, now);
}

}  // namespace warpsim
