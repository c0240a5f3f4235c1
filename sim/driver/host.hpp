#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "driver/handles.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/page_placement.hpp"

namespace warpsim::driver {

/// The GPUs' addresses start here, far from where Linux puts a program's own, so that the two can share pointers.
/// Neither half is a round or a small number, so that a pair of integers is unlikely to pass for a pointer when a
/// workload is saved.
inline constexpr Address kFirstDeviceAddress = 0x2b67'8d20'0000;
inline constexpr std::uint64_t kDeviceAddresses = 0x2000'0000'0000;

inline bool is_device_address(Address address) { return address - kFirstDeviceAddress < kDeviceAddresses; }

/// A function of the program's.
struct HostFunction {
  Address function = 0;
  Address data = 0;
  /// It takes a stream and a status before its data.
  bool is_stream_callback = false;
  Handle stream = 0;
  Error status = Error::None;
};

/// A part of the file that holds the memory that a program and its GPUs share.
struct FilePlace {
  int file = -1;
  std::uint64_t offset = 0;
};

/// The running program, as the driver needs it.
class Host : public HostMemory {
 public:
  /// The part of the file that belongs to these GPU addresses. Throws CallFailed if it cannot grow.
  virtual FilePlace file_place(AddressRange range) = 0;
  /// Gives that part's memory back.
  virtual void discard(AddressRange range) = 0;
  /// The program has that part at those addresses by the time that its call returns.
  virtual void map(AddressRange range, bool is_resident) = 0;
  virtual void unmap(AddressRange range) = 0;
  /// The pages of these mapped ranges that it has read or written since they were mapped or forgotten.
  virtual std::vector<AddressRange> touched_pages(const std::vector<AddressRange>& ranges) = 0;
  virtual void forget_touches(AddressRange range) = 0;

  /// Queues a function for a thread of the program's. The result says whether it has returned.
  virtual std::function<bool()> call(const HostFunction& function) = 0;
  /// Makes ready for `call`, which may come when the program is in no call itself.
  virtual void expect_calls() = 0;

  /// Where the program would find a file.
  [[nodiscard]] virtual std::filesystem::path resolve(const std::filesystem::path& path) const = 0;

  /// These throw CallFailed for addresses that the program does not have.
  template <class T>
  [[nodiscard]] std::vector<T> read_array(Address from, std::uint64_t count) const {
    constexpr std::uint64_t kLargestRead = std::uint64_t{1} << 32;
    require(count <= kLargestRead / sizeof(T));
    std::vector<T> values(count);
    require(read(from, std::as_writable_bytes(std::span(values))));
    return values;
  }
  [[nodiscard]] std::string read_text(Address from) const {
    constexpr std::size_t kPage = 4096;  // the next one may not be there
    for (std::string text;;) {
      const std::vector<char> part = read_array<char>(from + text.size(), kPage - (from + text.size()) % kPage);
      const auto end = std::ranges::find(part, '\0');
      text.append(part.begin(), end);
      if (end != part.end()) return text;
    }
  }
};

}  // namespace warpsim::driver
