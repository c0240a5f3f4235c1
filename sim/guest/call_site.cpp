#include "guest/call_site.hpp"

#include <array>
#include <atomic>

#include "guest/connection.hpp"

namespace warpsim::guest {
namespace {

/// Python's: it writes fields, and returns their size.
using Describer = int (*)(char* fields, int room, int* waiting_thread);

constinit std::atomic<Describer> describer = nullptr;
constinit std::atomic<char> timing_switch = 0;

bool gives_work(Api api, const char* name) {
  if (api == Api::Guest) return false;
  for (const char* word : {"Launch", "Memcpy", "Memset", "Prefetch"}) {
    if (std::strstr(name, word) != nullptr) return true;
  }
  if (std::strcmp(name, "cublasLtMatmul") == 0) return true;
  return api == Api::Blas && std::strstr(name, "cublasLt") == nullptr && std::strstr(name, "Mode") == nullptr &&
         std::strstr(name, "Stream") == nullptr && std::strstr(name, "Workspace") == nullptr;
}

}  // namespace

std::size_t describe_call_site(Channel& connected, Api api, const char* name, std::span<char> room) {
  if (!gives_work(api, name)) return 0;
  std::array<char, 1024> described;  // NOLINT(*-member-init): only what is written is read
  int size = 0;
  int waiting_thread = 0;
  if (const Describer describe = describer) {
    // The clock cannot be held for this, as Python hands its lock from thread to thread by deadlines.
    const std::int64_t began = connected.clock.at(real_time(connected));
    size = describe(described.data(), described.size(), &waiting_thread);
    connected.clock.hold(real_time(connected));
    connected.clock.rewind_to(began);
    connected.clock.release(real_time(connected));
  }
  if (size < 0 || size > std::ssize(described)) size = 0;
  SiteWriter site(room.first(room.size() - described.size()));
  if (const char field = timing_switch; field != 0) site.add(static_cast<SiteField>(field));
  add_ranges(site, waiting_thread);
  std::memcpy(&room[site.size()], described.data(), size);
  return site.size() + size;
}

// For guest/python, and for the package's warpsim.timed().
extern "C" {

void warpsim_describe_calls_with(Describer function) { describer = function; }

/// `field` is SiteField::Timed, SiteField::Untimed or 0. Returns the earlier one.
char warpsim_switch_timing(char field) { return timing_switch.exchange(field); }

}  // extern "C"

}  // namespace warpsim::guest
