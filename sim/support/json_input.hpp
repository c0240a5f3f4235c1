#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warpsim {
namespace json_document {
struct Node;
}

/// A value in a JSON file that a user wrote. It knows its place, so every complaint about it names the file, line and
/// key. Cheap to copy; it keeps its document alive. All failures are InputErrors.
class JsonInput {
 public:
  /// Accepts comments, a byte-order mark and CRLF. Refuses duplicate keys, and files too large or too deep.
  static JsonInput read_file(const std::filesystem::path& path);
  static JsonInput parse(std::string_view text, std::string file_name);
  /// A value from the command line: JSON if it looks like JSON, else text. Complaints name `place`, with no line.
  static JsonInput from_argument(std::string_view text, std::string place);
  /// The same, but always text.
  static JsonInput from_text_argument(std::string_view text, std::string place);
  /// A document made in memory. Complaints name `label` and a path such as "steps[0].grid", unless `place_names` has
  /// other words, or none, for that path or one that holds it.
  static JsonInput from_nodes(std::vector<json_document::Node> nodes, std::string label,
                              std::map<std::string, std::string> place_names);

  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_array() const;
  [[nodiscard]] bool is_string() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_integer() const;
  [[nodiscard]] bool is_boolean() const;
  [[nodiscard]] bool is_null() const;

  [[nodiscard]] const std::string& string() const;
  /// Also takes a whole number written as 1e6 or 4.0, for which `is_integer` is false.
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] std::uint64_t unsigned_integer() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] bool boolean() const;
  /// The index in `names` of this string.
  [[nodiscard]] std::size_t one_of(std::span<const std::string_view> names) const;

  [[nodiscard]] std::vector<JsonInput> elements() const;
  /// In the file's order.
  [[nodiscard]] std::vector<std::pair<std::string, JsonInput>> members() const;
  [[nodiscard]] JsonInput at(std::string_view key) const;
  [[nodiscard]] std::optional<JsonInput> find(std::string_view key) const;
  /// Refuses any other key, suggesting the nearest of these.
  void allow_keys(const std::vector<std::string_view>& keys) const;
  /// Complains about the key of this member of an object, rather than about its value.
  [[noreturn]] void fail_at_key(std::string_view cause) const;
  /// Refuses an object whose "format_version" is later than `newest`. Absent means 1.
  void check_format_version(int newest) const;

  [[nodiscard]] const std::string& file() const;
  [[nodiscard]] int line() const;
  /// Of the value's first character.
  [[nodiscard]] int column() const;
  /// "file:line:column: steps[0].grid"
  [[nodiscard]] std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  struct Document;
  JsonInput(std::shared_ptr<const Document> document, std::size_t node) : document_(std::move(document)), node_(node) {}

  /// The value as a T; `expected` names that type to the user.
  template <class T>
  const T& as(std::string_view expected) const;

  std::shared_ptr<const Document> document_;
  std::size_t node_;
};

}  // namespace warpsim
