#include "frontend/synthetic/language/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <iterator>
#include <utility>

#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

constexpr int kMaxStatementNesting = 24;
constexpr std::size_t kMaxStatementLength = 4096;
constexpr std::size_t kNowhere = std::string_view::npos;

bool is_name_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

/// Things that CUDA has and this language lacks, and what to write instead.
constexpr auto kCudaAdvice = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"printf", "there is no printf; write the values to a buffer and use --dump-buffers"},
    {"_cast<", "write a cast as (float4*)&a[i]"},
    {")[", "name the pointer before indexing it, as in 'float4* v = (float4*)a'"},
    {").", "put a vector in a variable before taking its component"},
    {"++", "++ is a statement of its own"},
    {"/*", "a comment in a statement starts with //"},
});

/// A part of a JSON string, which knows its column there.
class Text {
 public:
  explicit Text(const JsonInput& source)
      : Text(source, std::string_view(source.string()).substr(0, source.string().find("//"))) {
    if (source.string().size() > kMaxStatementLength) {
      source.fail(fmt::format("a statement may have at most {} characters", kMaxStatementLength));
    }
  }

  [[nodiscard]] std::string_view view() const { return view_; }
  [[nodiscard]] bool empty() const { return view_.empty(); }
  [[nodiscard]] int column() const { return static_cast<int>(view_.data() - source_->string().data()) + 1; }
  [[nodiscard]] Text from(std::size_t start) const { return {*source_, view_.substr(std::min(start, view_.size()))}; }
  [[nodiscard]] Text before(std::size_t end) const { return {*source_, view_.substr(0, end)}; }
  [[nodiscard]] Statement statement(Statement::Kind kind) const { return {kind, *source_, column()}; }
  [[noreturn]] void fail(std::string_view cause) const { fail_in(*source_, column(), cause); }

  [[nodiscard]] std::string_view first_word() const {
    return view_.substr(0, std::ranges::find_if_not(view_, is_name_letter) - view_.begin());
  }

  /// The first `letter` from `start` on that no brackets opened since then enclose.
  [[nodiscard]] std::size_t find(char letter, std::size_t start = 0) const {
    int depth = 0;
    for (std::size_t i = start; i < view_.size(); ++i) {
      if (depth == 0 && view_[i] == letter) return i;
      if (std::string_view("([{").find(view_[i]) != kNowhere) ++depth;
      if (std::string_view(")]}").find(view_[i]) != kNowhere) --depth;
    }
    return kNowhere;
  }

  [[nodiscard]] std::vector<Text> split(char separator) const {
    std::vector<Text> parts;
    Text rest = *this;
    for (std::size_t end = rest.find(separator); end != kNowhere; end = rest.find(separator)) {
      parts.push_back(rest.before(end));
      rest = rest.from(end + 1);
    }
    parts.push_back(rest);
    return parts;
  }

  /// Takes a leading bracket, what it encloses and its partner, and returns what it encloses.
  Text take_enclosed(char closer) {
    const std::size_t end = find(closer, 1);
    if (end == kNowhere) fail(fmt::format("this '{}' has no '{}'", view_.front(), closer));
    const Text inside = before(end).from(1);
    *this = from(end + 1);
    return inside;
  }

  [[nodiscard]] Expression expression() const {
    try {
      return parse_expression(std::string(column() - 1, ' ').append(view_));
    } catch (const InputError& error) {
      for (const auto& [sign, advice] : kCudaAdvice) {
        if (const std::size_t at = view_.find(sign); at != kNowhere) from(at).fail(advice);
      }
      const auto [at, cause] = split_column(error.what(), column());
      fail_in(*source_, at, cause);
    }
  }

 private:
  Text(const JsonInput& source, std::string_view view) : source_(&source), view_(view) {
    view_.remove_prefix(std::min(view_.find_first_not_of(" \t\r\n"), view_.size()));
    view_ = view_.substr(0, view_.find_last_not_of(" \t\r\n") + 1);
  }

  const JsonInput* source_;
  std::string_view view_;
};

bool starts_declaration(const Text& text) {
  const std::string_view word = text.first_word();
  if (word.empty()) return false;
  const Text rest = text.from(word.size());
  const bool is_pointer = rest.view().starts_with('*') && (find_type(word) || word == "auto");
  return is_pointer || !rest.first_word().empty();
}

/// Takes the qualifiers and the type, leaving the first name.
Declaration take_type(Text& text) {
  const Text whole = text;
  Declaration declaration;
  std::string name;
  while (true) {
    const std::string_view word = text.view().starts_with('*') ? "*" : text.first_word();
    const Text rest = text.from(word.size());
    if (word.empty() || (word != "*" && rest.first_word().empty() && !rest.view().starts_with('*'))) break;
    if (word == "*") {
      if (std::exchange(declaration.is_pointer, true)) text.fail("there are no pointers to pointers");
    } else if (word == "const") {
      declaration.is_const = declaration.is_const || !declaration.is_pointer;
    } else if (word == "volatile") {
      declaration.is_volatile = true;
    } else if (word == "extern") {
      text.fail("give a shared array its size, which may be an expression of the parameters");
    } else if (word == "__restrict__") {
      declaration.is_restrict = true;
    } else if (word == "__shared__" || word == "shared") {
      declaration.is_shared = true;
    } else {
      name += fmt::format("{}{}", name.empty() ? "" : " ", word);
    }
    text = rest;
  }
  if (name.empty()) whole.fail("expected a type and a name, such as 'int n' or 'const float* a'");
  declaration.type = find_type(name);
  if (!declaration.type && name != "auto") {
    whole.fail("unknown type " + in_quotes(name) + did_you_mean(name, common_type_names()));
  }
  return declaration;
}

Statement parse_declarator(Text text, const Declaration& common) {
  Statement statement = text.statement(Statement::Kind::Declare);
  Declaration& declaration = statement.declaration = common;
  declaration.name = text.first_word();
  if (declaration.name.empty() || std::isdigit(static_cast<unsigned char>(declaration.name.front())) != 0) {
    text.fail("expected a name");
  }
  if (find_type(declaration.name)) text.fail(in_quotes(declaration.name) + " is a type, so it cannot be a name");
  text = text.from(declaration.name.size());
  while (text.view().starts_with('[')) declaration.extents.push_back(text.take_enclosed(']').expression());
  if (text.empty()) return statement;
  if (!text.view().starts_with('=')) text.fail("expected '=' or the end of the declaration");
  text = text.from(1);
  declaration.has_braces = text.view().starts_with('{');
  if (!declaration.has_braces) {
    declaration.values.push_back(text.expression());
    return statement;
  }
  for (const Text& value : text.take_enclosed('}').split(',')) {
    if (!value.empty()) declaration.values.push_back(value.expression());
  }
  if (!text.empty()) text.fail("expected the end of the declaration");
  return statement;
}

std::optional<Statement> parse_increment(const Text& text) {
  for (const std::string_view twice : {"++", "--"}) {
    const bool leads = text.view().starts_with(twice);
    if (!leads && !text.view().ends_with(twice)) continue;
    Statement statement = text.statement(Statement::Kind::Assign);
    statement.target = (leads ? text.from(2) : text.before(text.view().size() - 2)).expression();
    statement.operation = twice.substr(1);
    statement.value = {.value = std::int64_t{1}, .text = "1", .column = text.column()};
    return statement;
  }
  return std::nullopt;
}

std::optional<Statement> parse_assignment(const Text& text) {
  const std::size_t equals = text.find('=');
  if (equals == kNowhere || text.view().substr(equals).starts_with("==")) return std::nullopt;
  const std::string_view left = text.view().substr(0, equals);
  Statement statement = text.statement(Statement::Kind::Assign);
  for (const std::string_view operation : {"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"}) {
    if (left.ends_with(operation)) statement.operation = operation;
  }
  statement.target = text.before(equals - statement.operation.size()).expression();
  statement.value = text.from(equals + 1).expression();
  return statement;
}

void parse_simple(Text text, Block& block) {
  if (starts_declaration(text)) {
    const Declaration common = take_type(text);
    for (const Text& declarator : text.split(',')) block.push_back(parse_declarator(declarator, common));
    return;
  }
  for (const Text& part : text.split(',')) {
    std::optional<Statement> statement = parse_assignment(part);
    if (!statement) statement = parse_increment(part);
    if (!statement) {
      statement = part.statement(Statement::Kind::Call);
      statement->value = part.expression();
      if (statement->value.kind != Expression::Kind::Call) part.fail("expected a declaration, an assignment or a call");
    }
    block.push_back(std::move(*statement));
  }
}

void check_nesting(const JsonInput& source, int depth) {
  if (depth > kMaxStatementNesting) source.fail(fmt::format("statements nest more than {} deep", kMaxStatementNesting));
}

void parse_text(const Text& text, int depth, Block& block) {
  constexpr std::array<std::pair<std::string_view, Statement::Kind>, 3> kJumps{{{"break", Statement::Kind::Break},
                                                                                {"continue", Statement::Kind::Continue},
                                                                                {"return", Statement::Kind::Return}}};
  if (text.empty()) return;
  const std::string_view word = text.first_word();
  Text rest = text.from(word.size());
  for (const auto& [keyword, kind] : kJumps) {
    if (word != keyword) continue;
    if (!rest.empty()) rest.fail(fmt::format("expected nothing after '{}'", keyword));
    block.push_back(text.statement(kind));
    return;
  }
  if (word == "for" || word == "while") text.fail(fmt::format(R"(write a loop as {{"{}": "...", "do": [...]}})", word));
  if (word != "if" && word != "else") return parse_simple(text, block);
  constexpr std::string_view kLongForm = R"(write this as {"if": "...", "then": [...], "else": [...]})";
  if (word == "else" || !rest.view().starts_with('(')) text.fail(kLongForm);
  Statement branch = text.statement(Statement::Kind::If);
  check_nesting(branch.source, depth + 1);
  branch.value = rest.take_enclosed(')').expression();
  if (rest.empty() || rest.view().starts_with('{')) text.fail(kLongForm);
  parse_text(rest, depth + 1, branch.body);
  block.push_back(std::move(branch));
}

Block parse_nested(const JsonInput& list, int depth);

Statement parse_if(const JsonInput& object, int depth) {
  object.allow_keys({"if", "then", "else"});
  const JsonInput source = object.at("if");
  const Text condition(source);
  Statement branch = condition.statement(Statement::Kind::If);
  branch.value = condition.expression();
  branch.body = parse_nested(object.at("then"), depth + 1);
  if (const auto otherwise = object.find("else")) branch.otherwise = parse_nested(*otherwise, depth + 1);
  return branch;
}

Statement parse_loop(const JsonInput& object, std::string_view keyword, int depth) {
  object.allow_keys({keyword, "do", "unroll"});
  const JsonInput source = object.at(keyword);
  Text condition(source);
  Statement loop = condition.statement(Statement::Kind::Loop);
  if (keyword == "for") {
    const std::vector<Text> parts = condition.split(';');
    if (parts.size() != 3) condition.fail("expected three parts, as in 'int k = 0; k < n; k++'");
    if (!parts[0].empty()) parse_simple(parts[0], loop.start);
    if (!parts[2].empty()) parse_simple(parts[2], loop.step);
    condition = parts[1];
  }
  loop.value = condition.empty() && keyword == "for" ? parse_expression("true") : condition.expression();
  loop.body = parse_nested(object.at("do"), depth + 1);
  loop.unroll = object.find("unroll");
  return loop;
}

Statement parse_object(const JsonInput& object, int depth) {
  if (object.find("if")) return parse_if(object, depth);
  for (const std::string_view keyword : {"for", "while"}) {
    if (object.find(keyword)) return parse_loop(object, keyword, depth);
  }
  object.allow_keys({"if", "then", "else", "for", "while", "do", "unroll"});
  object.fail(R"(expected one of the keys "if", "for" and "while")");
}

Block parse_nested(const JsonInput& list, int depth) {
  check_nesting(list, depth);
  Block block;
  for (const JsonInput& item : list.is_array() ? list.elements() : std::vector{list}) {
    if (item.is_object()) {
      block.push_back(parse_object(item, depth));
    } else if (item.is_string()) {
      for (const Text& text : Text(item).split(';')) parse_text(text, depth, block);
    } else {
      item.fail(R"(expected a statement: a string, or an object with "if", "for" or "while")");
    }
  }
  return block;
}

Statement parse_parameter(const JsonInput& text) {
  Text rest(text);
  const Declaration common = take_type(rest);
  Statement statement = parse_declarator(rest, common);
  const Declaration& parameter = statement.declaration;
  if (parameter.is_shared || parameter.has_braces || !parameter.extents.empty() || !parameter.values.empty()) {
    rest.fail("a parameter is a scalar or a pointer, such as 'int n' or 'const float* a'");
  }
  return statement;
}

}  // namespace

ParsedKernel parse_kernel(const JsonInput& kernel) {
  kernel.allow_keys({"description", "parameters", "body", "max_registers"});
  const auto parameters = kernel.find("parameters");
  return {parameters ? parse_parameters(*parameters) : Block{}, parse_block(kernel.at("body")),
          kernel.find("max_registers")};
}

Block parse_block(const JsonInput& list) { return parse_nested(list, 0); }

Block parse_parameters(const JsonInput& list) {
  Block parameters;
  for (const JsonInput& text : list.elements()) parameters.push_back(parse_parameter(text));
  return parameters;
}

std::pair<int, std::string> split_column(std::string_view message, int otherwise) {
  constexpr std::string_view kPrefix = "column ";
  if (!message.starts_with(kPrefix)) return {otherwise, std::string(message)};
  int column = otherwise;
  std::from_chars(message.data() + kPrefix.size(), message.data() + message.size(), column);
  return {column, std::string(message.substr(message.find(": ") + 2))};
}

void fail_in(const JsonInput& source, int column, std::string_view cause) {
  constexpr std::size_t kContext = 45;
  const auto at = static_cast<std::size_t>(column - 1);
  const std::size_t start = std::min(at - std::min(at, kContext), source.string().size());
  std::string excerpt = source.string().substr(start, 2 * kContext);
  std::ranges::replace_if(
      excerpt, [](char letter) { return std::isprint(static_cast<unsigned char>(letter)) == 0; }, ' ');
  throw InputError(fmt::format("{}:{}:{}: {}\n    {}\n    {:>{}}", source.file(), source.line(),
                               source.column() + column, cause, excerpt, '^', at - start + 1));
}

}  // namespace warpsim::synthetic
