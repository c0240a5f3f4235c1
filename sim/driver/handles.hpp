#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "driver/errors.hpp"

namespace warpsim::driver {

/// In the program: of its own memory, or of a GPU's.
using Address = std::uint64_t;
/// What a program knows an object by. None is ever used again, and none is an address that a program has.
using Handle = std::uint64_t;

class HandleSource {
 public:
  Handle next() { return last_ += 16; }

 private:
  Handle last_ = 0x00a0'0000'0000'0000;
};

/// Owns objects that have a `handle`. They never move.
template <class Object, Error kWhenAbsent = Error::InvalidHandle>
class HandleTable {
 public:
  explicit HandleTable(HandleSource& handles) : handles_(handles) {}

  Object& add(Object object) {
    object.handle = handles_.next();
    return objects_.emplace(object.handle, std::move(object)).first->second;
  }
  [[nodiscard]] Object* find(Handle handle) {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : &found->second;
  }
  /// Throws CallFailed.
  Object& operator[](Handle handle) {
    Object* const found = find(handle);
    require(found != nullptr, kWhenAbsent);
    return *found;
  }
  void remove(Handle handle) { require(objects_.erase(handle) == 1, kWhenAbsent); }
  template <class Condition>
  void remove_if(const Condition& condition) {
    std::erase_if(objects_, [&](auto& entry) { return condition(entry.second); });
  }

  // In the order of their making, as (handle, object).
  auto begin() { return objects_.begin(); }
  auto end() { return objects_.end(); }

 private:
  HandleSource& handles_;
  std::map<Handle, Object> objects_;
};

}  // namespace warpsim::driver
