#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "support/arithmetic.hpp"
#include "support/element_type.hpp"
#include "warpsim/units.hpp"

namespace warpsim {

/// Bytes that never change, and that need not exist until they are read.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual void read(Bytes offset, std::span<std::byte> bytes) const = 0;
  /// How many plain sources a read of one byte consults, at most.
  [[nodiscard]] virtual std::int64_t read_cost() const { return 1; }
};

using SharedBytes = std::shared_ptr<const ByteSource>;

/// A source that works out whole elements.
class ElementSource : public ByteSource {
 public:
  explicit ElementSource(ElementType type) : type_(type) {}

  void read(Bytes offset, std::span<std::byte> bytes) const final;

 protected:
  [[nodiscard]] ElementType type() const { return type_; }
  /// Fills `bytes` with `count` elements, from the one at index `first`.
  virtual void generate(std::int64_t first, std::int64_t count, std::byte* bytes) const = 0;

 private:
  ElementType type_;
};

SharedBytes stored_bytes(std::vector<std::byte> bytes);
/// `pattern` over and over.
SharedBytes repeated_bytes(std::vector<std::byte> pattern);

std::vector<std::byte> read_bytes(const ByteSource& source, Bytes offset, Bytes size);

inline Bytes size_of(std::span<const std::byte> bytes) { return as_bytes(bytes.size()); }
inline Bytes size_of(ElementType type, std::int64_t count = 1) { return Bytes(kElementBytes[type] * count); }

}  // namespace warpsim
