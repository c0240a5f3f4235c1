#pragma once

#include <map>
#include <utility>
#include <vector>

#include "workload/byte_source.hpp"

namespace warpsim {

/// Bytes described by where each stretch of them came from, so that copying costs the same whatever their number.
class Contents final : public ByteSource {
 public:
  /// A null source gives zeros.
  Contents(Bytes size, SharedBytes source);

  [[nodiscard]] Bytes size() const { return size_; }
  /// Gives zeros past the end.
  void read(Bytes offset, std::span<std::byte> bytes) const override;
  [[nodiscard]] std::int64_t read_cost() const override;

  [[nodiscard]] Contents slice(Bytes offset, Bytes size) const;
  void overwrite(Bytes offset, const Contents& with);

  /// By its description; bytes are not looked at.
  [[nodiscard]] bool has_only_zeros(Bytes offset, Bytes size) const;
  /// Where each stretch starts, and then the size.
  [[nodiscard]] std::vector<Bytes> boundaries() const;
  /// The source of the byte at `offset`, null for zeros, and that byte's offset in it.
  [[nodiscard]] std::pair<const ByteSource*, Bytes> origin_of(Bytes offset) const;

  /// Whether the two have the same description; bytes are not compared.
  friend bool operator==(const Contents& a, const Contents& b) { return a.stretches_ == b.stretches_; }

 private:
  /// It reaches to the next one's start. The byte at offset x is the source's at x + shift.
  struct Stretch {
    SharedBytes source;
    Bytes shift;

    friend bool operator==(const Stretch&, const Stretch&) = default;
  };
  using Stretches = std::map<Bytes, Stretch>;

  [[nodiscard]] Stretches::const_iterator stretch_at(Bytes offset) const;

  Bytes size_;
  /// By their starts. One starts at 0, and the last, of zeros, at `size_`.
  Stretches stretches_;
};

}  // namespace warpsim
