#pragma once

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>

// The part of CUPTI's activity API that warpsim uses, declared here so that it builds with no toolkit. The injected
// tracer includes this too, so it depends on nothing else of warpsim's.
namespace warpsim::cupti {

enum class ActivityKind : std::int32_t { Copy = 1, Memset = 2, Kernel = 10 };  // NOLINT(performance-enum-size)

/// What the records of kernels, copies and memsets all begin with, in every version since CUDA 9.
struct Activity {
  ActivityKind kind;
  /// Of a copy.
  std::uint8_t direction;
  std::uint8_t source_memory;
  std::uint8_t destination_memory;
  /// Of a copy or a memset.
  std::uint64_t bytes;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
};

struct KernelActivity {
  Activity common;
  std::array<std::byte, 60> shape;
  std::uint32_t correlation;
  std::int64_t grid;
  const char* name;
};

inline constexpr std::uint8_t kHostToDevice = 1;
inline constexpr std::uint8_t kDeviceToHost = 2;
inline constexpr std::uint8_t kDeviceToDevice = 8;
inline constexpr std::uint8_t kPeerToPeer = 10;
inline constexpr std::uint8_t kPageableMemory = 1;

using Buffer = std::array<std::uint64_t, 1 << 17>;

/// The calls of a library that `dlopen` gave. Those that return a bool say whether they succeeded.
class Library {
 public:
  /// Owns the buffer, of which `filled` bytes are records. CUPTI may call it from a thread of its own.
  using Receiver = void (*)(void* context, std::uint32_t stream, Buffer* buffer, std::size_t size, std::size_t filled);

  explicit Library(void* handle) : handle_(handle) {}

  [[nodiscard]] bool deliver_to(Receiver receiver) const {
    return call("cuptiActivityRegisterCallbacks", &lend_buffer, receiver);
  }
  [[nodiscard]] bool enable(ActivityKind kind) const { return call("cuptiActivityEnable", kind); }
  void disable(ActivityKind kind) const { std::ignore = call("cuptiActivityDisable", kind); }
  /// Delivers every record, even of work that has not ended.
  void flush() const { std::ignore = call("cuptiActivityFlushAll", std::uint32_t{1}); }

  template <class Visit>
  void for_each_record(Buffer& buffer, std::size_t filled, const Visit& visit) const {
    for (Activity* record = nullptr; call("cuptiActivityGetNextRecord", &buffer, filled, &record);) visit(*record);
  }

 private:
  static void lend_buffer(Buffer** buffer, std::size_t* size, std::size_t* most_records) {
    *buffer = std::make_unique<Buffer>().release();
    *size = sizeof(Buffer);
    *most_records = 0;
  }

  template <class... Arguments>
  [[nodiscard]] bool call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_, name));
    return function != nullptr && function(arguments...) == 0;
  }

  void* handle_;
};

/// Null for a record of anything else.
inline const KernelActivity* as_kernel(const Activity& record) {
  return record.kind == ActivityKind::Kernel ? reinterpret_cast<const KernelActivity*>(&record) : nullptr;
}

}  // namespace warpsim::cupti
