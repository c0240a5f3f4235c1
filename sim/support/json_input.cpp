#include "support/json_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/input_file.hpp"
#include "support/json_document.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

[[noreturn]] void complain(const std::string& place, std::string_view cause) {
  throw InputError(place.empty() ? std::string(cause) : fmt::format("{}: {}", place, cause));
}

}  // namespace

struct JsonInput::Document {
  std::string file;
  std::vector<json_document::Node> nodes;
  bool has_lines = true;
  std::map<std::string, std::string> place_names{};

  template <class T>
  [[nodiscard]] bool holds(std::size_t node) const {
    return std::holds_alternative<T>(nodes[node].value);
  }

  /// "steps[0].grid"
  [[nodiscard]] std::string path_of(std::size_t node) const {
    if (node == 0) return "";
    const std::size_t parent = nodes[node].parent;
    const std::string above = path_of(parent);
    if (holds<json_document::Object>(parent)) return above + (parent == 0 ? "" : ".") + nodes[node].key;
    const auto& siblings = nodes[parent].children;
    return fmt::format("{}[{}]", above, std::ranges::lower_bound(siblings, node) - siblings.begin());
  }

  [[nodiscard]] std::string place(json_document::Position position, std::size_t node) const {
    for (std::size_t holder = node; !place_names.empty(); holder = nodes[holder].parent) {
      if (const auto named = place_names.find(path_of(holder)); named != place_names.end()) return named->second;
      if (holder == 0) break;
    }
    const std::string where = has_lines ? fmt::format("{}:{}:{}", file, position.line, position.column) : file;
    return node == 0 ? where : where + ": " + path_of(node);
  }

  [[nodiscard]] std::string describe(std::size_t node) const {
    const auto& value = nodes[node].value;
    if (const auto* text = std::get_if<std::string>(&value)) return "the text " + in_quotes(*text);
    if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}", *real);
    if (const auto* whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
    if (const auto* large = std::get_if<std::uint64_t>(&value)) return std::to_string(*large);
    if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
    if (holds<json_document::Array>(node)) return "a list";
    return holds<json_document::Object>(node) ? "an object" : "null";
  }
};

JsonInput JsonInput::read_file(const std::filesystem::path& path) {
  constexpr Bytes kMaxFileSize = mebibytes(64);
  return parse(read_binary_file(path, kMaxFileSize), path.string());
}

JsonInput JsonInput::parse(std::string_view text, std::string file_name) {
  auto nodes = json_document::parse(normalize_text(std::string(text)), file_name);
  return {std::make_shared<const Document>(Document{std::move(file_name), std::move(nodes)}), 0};
}

JsonInput JsonInput::from_argument(std::string_view text, std::string place) {
  if (text.find_first_of("[{\"") != 0 && !json_document::is_valid(text))
    return from_text_argument(text, std::move(place));
  auto nodes = json_document::parse(text, place);
  return {std::make_shared<const Document>(Document{std::move(place), std::move(nodes), false}), 0};
}

JsonInput JsonInput::from_text_argument(std::string_view text, std::string place) {
  return {std::make_shared<const Document>(Document{std::move(place), {{.value = std::string(text)}}, false}), 0};
}

JsonInput JsonInput::from_nodes(std::vector<json_document::Node> nodes, std::string label,
                                std::map<std::string, std::string> place_names) {
  return {std::make_shared<const Document>(Document{std::move(label), std::move(nodes), false, std::move(place_names)}),
          0};
}

template <class T>
const T& JsonInput::as(std::string_view expected) const {
  const T* value = std::get_if<T>(&document_->nodes[node_].value);
  if (value == nullptr) fail(fmt::format("expected {}, but found {}", expected, document_->describe(node_)));
  return *value;
}

bool JsonInput::is_object() const { return document_->holds<json_document::Object>(node_); }
bool JsonInput::is_array() const { return document_->holds<json_document::Array>(node_); }
bool JsonInput::is_string() const { return document_->holds<std::string>(node_); }
bool JsonInput::is_number() const { return is_integer() || document_->holds<double>(node_); }
bool JsonInput::is_integer() const {
  return document_->holds<std::int64_t>(node_) || document_->holds<std::uint64_t>(node_);
}
bool JsonInput::is_boolean() const { return document_->holds<bool>(node_); }
bool JsonInput::is_null() const { return document_->holds<std::monostate>(node_); }

const std::string& JsonInput::string() const { return as<std::string>("text in double quotes"); }
bool JsonInput::boolean() const { return as<bool>("true or false"); }

std::int64_t JsonInput::integer() const {
  if (is_number() && !document_->holds<std::int64_t>(node_)) {
    constexpr double kLargestExact = 0x1p53;
    const double real = number();
    if (std::abs(real) > kLargestExact) fail(document_->describe(node_) + " is too large");
    if (real == std::trunc(real)) return static_cast<std::int64_t>(real);
  }
  return as<std::int64_t>("a whole number");
}

std::uint64_t JsonInput::unsigned_integer() const {
  if (const auto* large = std::get_if<std::uint64_t>(&document_->nodes[node_].value)) return *large;
  if (integer() < 0) fail(fmt::format("expected 0 or more, but found {}", integer()));
  return static_cast<std::uint64_t>(integer());
}

double JsonInput::number() const {
  const auto& value = document_->nodes[node_].value;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* large = std::get_if<std::uint64_t>(&value)) return static_cast<double>(*large);
  return as<double>("a number");
}

std::size_t JsonInput::one_of(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, string());
  if (found == names.end()) fail(fmt::format("unknown value {}{}", in_quotes(string()), did_you_mean(string(), names)));
  return static_cast<std::size_t>(found - names.begin());
}

std::vector<JsonInput> JsonInput::elements() const {
  as<json_document::Array>("a list in [ ]");
  const auto& children = document_->nodes[node_].children;
  std::vector<JsonInput> elements;
  elements.reserve(children.size());
  for (const std::size_t child : children) elements.push_back({document_, child});
  return elements;
}

std::vector<std::pair<std::string, JsonInput>> JsonInput::members() const {
  as<json_document::Object>("an object in { }");
  const auto& children = document_->nodes[node_].children;
  std::vector<std::pair<std::string, JsonInput>> members;
  members.reserve(children.size());
  for (const std::size_t child : children)
    members.emplace_back(document_->nodes[child].key, JsonInput(document_, child));
  return members;
}

std::optional<JsonInput> JsonInput::find(std::string_view key) const {
  as<json_document::Object>("an object in { }");
  for (const std::size_t child : document_->nodes[node_].children) {
    if (document_->nodes[child].key == key) return JsonInput(document_, child);
  }
  return std::nullopt;
}

JsonInput JsonInput::at(std::string_view key) const {
  if (auto value = find(key)) return *std::move(value);
  std::vector<std::string> present;
  for (const std::size_t child : document_->nodes[node_].children) present.push_back(document_->nodes[child].key);
  const auto near = nearest_word(key, present);
  fail(fmt::format("the key '{}' is missing{}", key,
                   near ? fmt::format("; is {} meant to be it?", in_quotes(*near)) : ""));
}

void JsonInput::allow_keys(const std::vector<std::string_view>& keys) const {
  for (const auto& [key, value] : members()) {
    if (std::ranges::find(keys, key) == keys.end())
      value.fail_at_key("unknown key " + in_quotes(key) + did_you_mean(key, keys));
  }
}

void JsonInput::fail_at_key(std::string_view cause) const {
  const json_document::Node& member = document_->nodes[node_];
  complain(document_->place(member.key_position, member.parent), cause);
}

void JsonInput::check_format_version(int newest) const {
  const auto version = find("format_version");
  if (!version) return;
  if (version->integer() < 1) version->fail("format versions start at 1");
  if (version->integer() > newest) {
    version->fail(fmt::format("the file is in format {}, but this warpsim reads formats up to {}; use a newer warpsim",
                              version->integer(), newest));
  }
}

const std::string& JsonInput::file() const { return document_->file; }
int JsonInput::line() const { return document_->nodes[node_].position.line; }
int JsonInput::column() const { return document_->nodes[node_].position.column; }
std::string JsonInput::place() const { return document_->place(document_->nodes[node_].position, node_); }
void JsonInput::fail(std::string_view cause) const { complain(place(), cause); }

}  // namespace warpsim
