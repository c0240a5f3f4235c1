#include "workload/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

std::vector<std::pair<std::string, JsonInput>> parameter_entries(const WorkloadFile& file) {
  const auto declared = file.document.find("parameters");
  return declared ? declared->members() : std::vector<std::pair<std::string, JsonInput>>{};
}

JsonInput default_of(const JsonInput& declaration) {
  if (!declaration.is_object()) return declaration;
  declaration.allow_keys({"value", "description", "min", "max", "multiple_of"});
  return declaration.at("value");
}

Number evaluate_number_or_flag(const JsonInput& value, const Parameters& parameters) {
  return value.is_boolean() ? Number(std::int64_t{value.boolean() ? 1 : 0}) : evaluate(value, parameters);
}

Parameters built_in_parameters(const GpuConfig& gpu) {
  return {{"gpu.sm_count", std::int64_t{gpu.sm.count}},
          {"gpu.warp_size", std::int64_t{gpu.sm.warp_size}},
          {"gpu.max_warps", std::int64_t{gpu.sm.max_warps}},
          {"gpu.memory_bytes", gpu.memory.capacity.count()},
          {"gpu.l2_bytes", l2_capacity(gpu.memory).count()},
          {"gpu.max_shared_bytes", gpu.sm.shared_memory.max_per_block.count()},
          {"gpu.max_grid_x", std::int64_t{gpu.launch.max_grid_x}}};
}

/// The text of each value, by name. The last for a name wins.
std::map<std::string, std::string> split_overrides(const WorkloadFile& file,
                                                   const std::vector<std::string>& overrides) {
  std::vector<std::string> names;
  for (const auto& [name, declaration] : parameter_entries(file)) names.push_back(name);
  std::map<std::string, std::string> values;
  for (const std::string& text : overrides) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) throw InputError(fmt::format("--param {}: expected NAME=VALUE", in_quotes(text)));
    const std::string name = text.substr(0, equals);
    if (std::ranges::find(names, name) == names.end()) {
      throw InputError(fmt::format("--param {}: {} has no parameter {}{}", in_quotes(text), in_quotes(file.name),
                                   in_quotes(name), names.empty() ? ", nor any other" : did_you_mean(name, names)));
    }
    values[name] = text.substr(equals + 1);
  }
  return values;
}

/// Nothing says that a parameter is a real, but nobody writes 1/3 for 0.
bool is_proper_fraction(const Expression& node) {
  const auto is_literal = [](const Expression& operand) { return operand.kind == Expression::Kind::Literal; };
  return node.text == "/" && std::ranges::all_of(node.operands, is_literal) &&
         to_real(node.operands[0].value) < to_real(node.operands[1].value);
}

Number evaluate_default(const JsonInput& value, const Parameters& parameters) {
  const Number number = evaluate_number_or_flag(value, parameters);
  return value.is_string() && is_proper_fraction(parse_expression(value.string())) ? evaluate_real(value, parameters)
                                                                                   : number;
}

bool is_real(const JsonInput& value) { return value.is_number() && !value.is_integer(); }

Number evaluate_override(const std::string& name, const std::string& text, const JsonInput& default_value,
                         const Parameters& parameters) {
  if (text == "true" || text == "false") return std::int64_t{text == "true" ? 1 : 0};
  try {
    const Expression expression = parse_expression(text);
    refuse_any_power(expression);
    const bool wants_real = is_real(default_value) || is_proper_fraction(expression);
    return evaluate(wants_real ? with_fractions(expression) : expression, parameters);
  } catch (const InputError& error) {
    throw InputError(fmt::format("--param {}: in {}, {}", name, in_quotes(text), error.what()));
  }
}

/// So that n=1e6 still divides as a whole number where n is one, and alpha=2 as a real where alpha is.
Number with_kind_of_default(Number value, const JsonInput& default_value) {
  const double real = to_real(value);
  if (is_real(default_value)) return real;
  const bool is_whole_real =
      std::holds_alternative<double>(value) && real == std::trunc(real) && std::abs(real) < 0x1p53;
  return is_whole_real && default_value.is_integer() ? Number(static_cast<std::int64_t>(real)) : value;
}

/// What the declaration demands that the value is not, if anything.
std::optional<std::string> unmet_bound(const JsonInput& declaration, Number value, const Parameters& parameters) {
  if (!declaration.is_object()) return std::nullopt;
  const auto unmet = [&](std::string_view demand, Number bound) {
    return fmt::format("must be {} {}, but is {}", demand, number_text(bound), number_text(value));
  };
  if (const auto minimum = declaration.find("min")) {
    if (const Number bound = evaluate(*minimum, parameters); to_real(value) < to_real(bound))
      return unmet("at least", bound);
  }
  if (const auto maximum = declaration.find("max")) {
    if (const Number bound = evaluate(*maximum, parameters); to_real(value) > to_real(bound))
      return unmet("at most", bound);
  }
  if (const auto multiple = declaration.find("multiple_of")) {
    const std::int64_t unit = evaluate_integer(*multiple, parameters, 1, std::numeric_limits<std::int64_t>::max());
    const auto* whole = std::get_if<std::int64_t>(&value);
    if (whole == nullptr || *whole % unit != 0) return unmet("a multiple of", unit);
  }
  return std::nullopt;
}

}  // namespace

std::vector<DeclaredParameter> declared_parameters(const WorkloadFile& file) {
  std::vector<DeclaredParameter> declared;
  for (const auto& [name, declaration] : parameter_entries(file)) {
    const JsonInput value = default_of(declaration);
    const auto description = declaration.is_object() ? declaration.find("description") : std::nullopt;
    declared.push_back({name, value.is_string() ? value.string() : number_text(evaluate_number_or_flag(value, {})),
                        description ? description->string() : ""});
  }
  return declared;
}

Parameters resolve_parameters(const WorkloadFile& file, const GpuConfig& gpu,
                              const std::vector<std::string>& overrides) {
  const std::map<std::string, std::string> given = split_overrides(file, overrides);
  Parameters parameters = built_in_parameters(gpu);
  for (const auto& [name, declaration] : parameter_entries(file)) {
    check_new_name(name, declaration, parameters);
    const JsonInput default_value = default_of(declaration);
    const auto replacement = given.find(name);
    const Number value =
        replacement == given.end()
            ? evaluate_default(default_value, parameters)
            : with_kind_of_default(evaluate_override(name, replacement->second, default_value, parameters),
                                   default_value);
    if (const auto cause = unmet_bound(declaration, value, parameters)) {
      if (replacement == given.end()) declaration.fail(*cause);
      throw InputError(fmt::format("--param {}: {}", name, *cause));
    }
    parameters.emplace(name, value);
  }
  return parameters;
}

void check_new_name(const std::string& name, const JsonInput& place, const Parameters& parameters) {
  const auto is_word_character = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_word_character) || (name[0] >= '0' && name[0] <= '9')) {
    place.fail(in_quotes(name) + " is not a name: use letters, digits and _, and no digit first");
  }
  if (parameters.contains(name)) place.fail(in_quotes(name) + " already names a parameter or an outer repeat's index");
}

std::int64_t integer_or(const JsonInput& object, std::string_view key, const Parameters& parameters,
                        std::int64_t minimum, std::int64_t maximum, std::int64_t otherwise) {
  const auto value = object.find(key);
  return value ? evaluate_integer(*value, parameters, minimum, maximum) : otherwise;
}

bool flag_or(const JsonInput& object, std::string_view key, const Parameters& parameters, bool otherwise) {
  const auto value = object.find(key);
  return value ? to_real(evaluate_number_or_flag(*value, parameters)) != 0 : otherwise;
}

std::string interpolate(const JsonInput& text, const Parameters& parameters) {
  if (text.is_number()) return std::to_string(text.integer());
  std::string result;
  for (std::string_view rest = text.string(); !rest.empty();) {
    if (rest.starts_with("{{") || rest.starts_with("}}")) {
      result += rest.front();
      rest.remove_prefix(2);
    } else if (rest.front() == '{') {
      const std::size_t close = rest.find('}');
      if (close == std::string_view::npos) text.fail("a { has no }; write {{ for the brace itself");
      const std::string_view expression = rest.substr(1, close - 1);
      try {
        result += number_text(evaluate(parse_expression(expression), parameters));
      } catch (const InputError& error) {
        text.fail(fmt::format("in {}, {}", in_quotes(expression), error.what()));
      }
      rest.remove_prefix(close + 1);
    } else {
      result += rest.front();
      rest.remove_prefix(1);
    }
  }
  return result;
}

std::string number_text(Number number) {
  if (const auto* whole = std::get_if<std::int64_t>(&number)) return std::to_string(*whole);
  const std::string text = fmt::format("{}", to_real(number));
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

}  // namespace warpsim
