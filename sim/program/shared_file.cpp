#include "program/shared_file.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <span>

#include "guest/signalling.hpp"

namespace warpsim::program {
namespace {

constexpr std::int64_t kPicosecondsPerNanosecond = 1000;

}  // namespace

SharedFile::SharedFile() : file_(checked(memfd_create("warpsim", MFD_CLOEXEC), "make shared memory")) {
  if (!grow_to(guest::kChannelBytes)) throw InputError("cannot make shared memory: 'ulimit -f' is too low");
  void* const mapped = mmap(nullptr, sizeof(guest::Channel), PROT_READ | PROT_WRITE, MAP_SHARED, file_.number(), 0);
  checked(mapped == MAP_FAILED ? -1 : 0, "map shared memory");
  // A new file's zeros are a channel's first state, and writing them would make every slot resident.
  channel_ = static_cast<guest::Channel*>(mapped);
  channel_->server = getpid();
  channel_->origin = real_time().count();
}

SharedFile::~SharedFile() {
  close();
  munmap(channel_, sizeof(guest::Channel));
}

bool SharedFile::grow_to(std::uint64_t size) {
  if (size <= size_) return true;
  // Going past the limit raises a signal.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  if (size > limit.rlim_cur || ftruncate(file_.number(), static_cast<off_t>(size)) != 0) return false;
  size_ = size;
  return true;
}

void SharedFile::close() const {
  channel_->is_closed = true;
  channel_->clock.free(real_time().count());
  for (guest::Slot& slot : std::span(channel_->slots).first(channel_->slots_in_use())) announce(slot.state);
}

std::chrono::nanoseconds SharedFile::real_time() const {
  return std::chrono::steady_clock::now().time_since_epoch() - std::chrono::nanoseconds(channel_->origin);
}

Picoseconds SharedFile::clock() const {
  return Picoseconds(channel_->clock.at(real_time().count()) * kPicosecondsPerNanosecond);
}

void SharedFile::advance_clock_to(Picoseconds time) const {
  channel_->clock.advance_to(time.count() / kPicosecondsPerNanosecond);
}

void SharedFile::rewind_clock_to(Picoseconds time) const {
  channel_->clock.rewind_to(time.count() / kPicosecondsPerNanosecond);
}

void SharedFile::hold_clock(int holds) const {
  if (holds != 0) channel_->clock.change_holds(real_time().count(), holds);
}

}  // namespace warpsim::program
