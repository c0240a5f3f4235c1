#pragma once

#include <algorithm>
#include <vector>

#include "gpu/memory/event_queue.hpp"

// How packets pass between logical processes that run on different threads. A sender fills a mailbox for each receiver;
// between stages the mailboxes are handed over in the order of their senders, so that no thread's speed can change a
// result.
namespace warpsim::memory {

struct Mailbox {
  struct Message {
    Packet* packet;
    Picoseconds time;
  };

  std::vector<Message> messages;
  std::uint32_t notice = 0;  ///< its place in the sender's list, if that still names it
};

class Inbox {
 public:
  /// It may be there already.
  void add(Mailbox& mailbox) { mailboxes_.push_back(&mailbox); }

  [[gnu::flatten]] void move_into(EventQueue& events) {
    for (const Mailbox* mailbox : mailboxes_) host_prefetch_object(*mailbox);
    for (const Mailbox* mailbox : mailboxes_) host_prefetch_items(mailbox->messages);
    for (Mailbox* mailbox : mailboxes_) {
      for (const Mailbox::Message& message : mailbox->messages) events.add(message.packet, message.time);
      mailbox->messages.clear();
    }
    mailboxes_.clear();
  }

 private:
  std::vector<Mailbox*> mailboxes_;
};

class Outbox {
 public:
  explicit Outbox(int processes) : mailboxes_(processes) {}

  void post(int process, Packet& packet, Step step, Picoseconds time) {
    packet.step = step;
    packet.time = time;
    Mailbox& mailbox = mailboxes_[process];
    if (mailbox.notice >= notices_.size() || notices_[mailbox.notice].process != process) {
      mailbox.notice = static_cast<std::uint32_t>(notices_.size());
      notices_.push_back({process, time});
    }
    Picoseconds& earliest = notices_[mailbox.notice].earliest;
    earliest = std::min(earliest, time);
    mailbox.messages.push_back({&packet, time});
  }

  /// For the logical processes from `first` up to `end`.
  void host_prefetch(int first, int end) const {
    const std::span<const Mailbox> mailboxes = std::span(mailboxes_).subspan(first, end - first);
    for (const Mailbox& mailbox : mailboxes) host_prefetch_line(mailbox.messages.data() + mailbox.messages.size());
    host_prefetch_end(notices_, mailboxes.size());
  }

  /// Likewise, if it wrote to many processes last time.
  void host_prefetch_if_busy(int first, int end) const {
    if (2 * last_notices_ > end - first) host_prefetch(first, end);
  }
  void host_prefetch_notices() const { host_prefetch_items(notices_); }

  /// Calls `deliver(process, mailbox, earliest)` for each mailbox that has had messages since the last call. One thread
  /// does this for all senders, so it leaves the mailboxes themselves in their own threads' caches.
  template <class Deliver>
  void hand_over(Deliver deliver) {
    for (const auto& [process, earliest] : notices_) deliver(process, mailboxes_[process], earliest);
    last_notices_ = static_cast<int>(notices_.size());
    notices_.clear();
  }

 private:
  struct Notice {
    int process;
    Picoseconds earliest;
  };

  std::vector<Mailbox> mailboxes_;
  std::vector<Notice> notices_;
  int last_notices_ = 0;
};

}  // namespace warpsim::memory
