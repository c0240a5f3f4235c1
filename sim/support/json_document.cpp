#include "support/json_document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "support/quantity_text.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::json_document {
namespace {

constexpr std::string_view kWordEnds = " \t\n,:[]{}\"/";

/// Receives nlohmann's parse events. They carry no positions, so it walks along the text in step with them.
class Builder {
 public:
  Builder(std::string_view text, const std::string& file) : text_(text), file_(file) {}

  bool null() { return add_word(std::monostate()); }
  bool boolean(bool value) { return add_word(value); }
  bool number_integer(std::int64_t value) { return add_word(value); }
  bool number_unsigned(std::uint64_t value) {
    if (value > std::numeric_limits<std::int64_t>::max()) return add_word(value);
    return add_word(static_cast<std::int64_t>(value));
  }
  bool number_float(double value, const std::string& digits) {
    skip_to_token();
    if (digits.find_first_of(".eE") == std::string::npos) fail(in_quotes(digits) + " does not fit in 64 bits");
    return add_word(value);
  }
  bool string(std::string& value) {
    add(std::move(value));
    skip_string();
    return true;
  }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Object()); }
  bool start_array(std::size_t /*size*/) { return open(Array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    skip_to_token();
    const auto [first, is_new] = open_.back().key_lines.try_emplace(name, position_.line);
    if (!is_new)
      fail(fmt::format("the key {} is given twice; the first is on line {}", in_quotes(name), first->second));
    key_ = std::move(name);
    key_position_ = position_;
    skip_string();
    return true;
  }

  bool parse_error(std::size_t bytes_read, const std::string& /*token*/, const nlohmann::json::exception& error) {
    const std::size_t last_token_end = offset_;
    skip_to_token(std::max<std::size_t>(bytes_read, 1) - 1);
    const bool after_comma = text_.substr(last_token_end, offset_ - last_token_end).find(',') != std::string::npos;
    fail(explain(error.what(), after_comma));
  }

  /// nlohmann takes a zero byte for the end of the text.
  void refuse_zero_bytes() {
    const std::size_t zero = text_.find('\0');
    if (zero == std::string_view::npos) return;
    advance_to(zero);
    fail("this is not a text file: it holds a zero byte");
  }

  std::vector<Node> take() { return std::move(nodes_); }

 private:
  struct Container {
    std::size_t node;
    std::map<std::string, int> key_lines{};
  };

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("{}:{}:{}: {}", file_, position_.line, position_.column, cause));
  }

  [[nodiscard]] std::string explain(std::string_view message, bool after_comma) const {
    if (offset_ == text_.size() && nodes_.empty()) return "the file is empty";
    if (offset_ == text_.size() && !open_.empty()) {
      return fmt::format("the file ends before the bracket on line {} is closed",
                         nodes_[open_.back().node].position.line);
    }
    const std::string_view rest = text_.substr(offset_);
    if (after_comma && (rest.starts_with('}') || rest.starts_with(']'))) {
      return fmt::format("JSON allows no comma before '{}'", rest.front());
    }
    if (const std::string_view found = word(); !found.empty() && !is_valid(found)) return not_a_value();
    // The library's message reads "[id] parse error at line 1, column 2: syntax error while parsing X - cause".
    const std::size_t dash = message.find(" - ");
    if (dash != std::string_view::npos) message.remove_prefix(dash + 3);
    return std::string(message.substr(0, message.find("; last read")));
  }

  [[nodiscard]] std::string not_a_value() const {
    const bool numeric = word().find_first_of("+-.0123456789") == 0;
    return in_quotes(word()) + (numeric ? " is not a valid number; quantities and expressions go in double quotes"
                                        : " is not valid JSON; keys and text go in double quotes");
  }

  [[nodiscard]] std::string_view word() const {
    const std::string_view rest = text_.substr(offset_);
    return rest.substr(0, rest.find_first_of(kWordEnds));
  }

  void advance_to(std::size_t offset) {
    for (; offset_ < std::min(offset, text_.size()); ++offset_) {
      const bool continues_character = (text_[offset_] & 0xC0) == 0x80;
      if (!continues_character) ++position_.column;
      if (text_[offset_] == '\n') position_ = {position_.line + 1, 1};
    }
  }

  void skip_to_token(std::size_t limit = std::string_view::npos) {
    while (offset_ < std::min(limit, text_.size())) {
      const std::string_view rest = text_.substr(offset_);
      if (rest.starts_with("//")) {
        advance_to(text_.find('\n', offset_));
      } else if (rest.starts_with("/*") && rest.find("*/", 2) != std::string_view::npos) {
        advance_to(offset_ + rest.find("*/", 2) + 2);
      } else if (std::string_view(" \t\n,:").find(rest.front()) != std::string_view::npos) {
        advance_to(offset_ + 1);
      } else {
        return;
      }
    }
  }

  void skip_string() {
    std::size_t end = offset_ + 1;
    while (text_[end] != '"') end += text_[end] == '\\' ? 2 : 1;
    advance_to(end + 1);
  }

  void add(decltype(Node::value) value) {
    skip_to_token();
    if (nodes_.size() == kMaxValues) fail(fmt::format("the file has more than {} values", with_commas(kMaxValues)));
    const std::size_t parent = open_.empty() ? 0 : open_.back().node;
    if (!open_.empty()) nodes_[parent].children.push_back(nodes_.size());
    nodes_.push_back({std::move(value), position_, parent, std::exchange(key_, {}), key_position_});
  }

  /// The parser reports the 1 of 1O8 as a number before it meets the O.
  bool add_word(decltype(Node::value) value) {
    add(std::move(value));
    const std::string_view found = word();
    const bool plain = found.find_first_not_of("0123456789") == std::string_view::npos && !found.starts_with('0');
    if (!plain && !is_valid(found)) fail(not_a_value());
    advance_to(offset_ + found.size());
    return true;
  }

  bool open(decltype(Node::value) value) {
    add(std::move(value));
    if (open_.size() == kMaxDepth) fail(fmt::format("brackets are nested more than {} deep", kMaxDepth));
    open_.push_back({nodes_.size() - 1});
    advance_to(offset_ + 1);
    return true;
  }

  bool close() {
    skip_to_token();
    advance_to(offset_ + 1);
    open_.pop_back();
    return true;
  }

  std::string_view text_;
  const std::string& file_;
  std::size_t offset_ = 0;
  Position position_;
  std::string key_;
  Position key_position_;
  std::vector<Container> open_;
  std::vector<Node> nodes_;
};

}  // namespace

bool is_valid(std::string_view text) { return nlohmann::json::accept(text); }

std::vector<Node> parse(std::string_view text, const std::string& file) {
  Builder builder(text, file);
  builder.refuse_zero_bytes();
  nlohmann::json::sax_parse(text, &builder, nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
  return builder.take();
}

}  // namespace warpsim::json_document
