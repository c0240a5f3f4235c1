#pragma once

#include <dlfcn.h>

#include "guest/protocol.hpp"

// The program's end of the connection. Programs call CUDA from constructors and destructors of globals, so nothing in
// these libraries has either.
namespace warpsim::guest {

/// Null until this process has called CUDA, and in a child forked after that.
Channel* channel();
/// CLOCK_MONOTONIC as it really is, since the channel's origin.
std::int64_t real_time(const Channel& connected);
/// How far the program's clocks are behind the real ones, in nanoseconds.
std::int64_t clock_lag();
/// How far the channel's clock was behind when this process joined it, which is none of its business.
std::int64_t lag_before_process();
/// What calls have added to the program's processor time: a thread that waits for a card spins.
std::int64_t processor_time_of_calls(bool of_this_thread);

/// Whether this thread has given the GPU work, and is in no call now.
bool drives_gpu();

/// The C library's function of a name that these libraries take for themselves.
template <class Function>
Function* original(Function*& kept, const char* name) {
  // Before glibc 2.36, dlsym gives the condition variables of before 2.3.2.
  if (kept == nullptr) kept = reinterpret_cast<Function*>(dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2"));
  if (kept == nullptr) kept = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  return kept;
}

#define ORIGINAL(name)                            \
  [] {                                            \
    static decltype(&::name) kept = nullptr;      \
    return warpsim::guest::original(kept, #name); \
  }()

}  // namespace warpsim::guest
