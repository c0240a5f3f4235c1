#include <fmt/format.h>

#include <algorithm>

#include "frontend/synthetic/lowering/lowering.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

Value member_index(std::string_view member) {
  const std::size_t index = member.size() == 2 ? std::string_view("xyzw").find(member[1]) : std::string_view::npos;
  if (index == std::string_view::npos) {
    throw InputError(
        fmt::format("unknown member {}; a vector has .x, .y, .z and .w, or takes an index", in_quotes(member)));
  }
  return integer_constant(kInt, static_cast<std::int64_t>(index));
}

/// An extent of 0 is unknown.
void check_index(const Value& index, std::int64_t extent, std::string_view name) {
  expect_number(index);
  if (index.type.is_real() || index.type.is_vector()) {
    throw InputError(fmt::format("an index is an integer, not {}", type_name(index.type)));
  }
  if (const auto known = known_integer(index); known && extent > 0 && (*known < 0 || *known >= extent)) {
    throw InputError(fmt::format("index {} is outside '{}', which runs from 0 to {} there", *known, name, extent - 1));
  }
}

void check_index_count(std::size_t count, std::size_t dimensions, Type type, std::string_view name) {
  if (count <= dimensions + (type.is_vector() ? 1 : 0)) return;
  throw InputError(dimensions == 0 && !type.is_vector() ? fmt::format("'{}' is neither an array nor a vector", name)
                                                        : fmt::format("too many indices for '{}'", name));
}

}  // namespace

std::optional<std::size_t> Lowering::find_variable(std::string_view name) const {
  for (std::size_t i = variables_.size(); i-- > frame_start_;) {
    if (variables_[i].declaration->name == name) return i;
  }
  return std::nullopt;
}

void Lowering::fail_unknown_name(const std::string& name) const {
  if (constants_.contains(name)) {
    throw InputError(fmt::format("{} is a parameter of the workload, which is a constant here", in_quotes(name)));
  }
  std::vector<std::string> names{"warpSize", "true", "false", "INFINITY"};
  for (const Variable& variable : variables_) names.push_back(variable.declaration->name);
  for (const auto& [constant, value] : constants_) names.push_back(constant);
  for (const std::string_view stem : {"threadIdx", "blockIdx", "blockDim", "gridDim"}) {
    for (const char axis : {'x', 'y', 'z'}) names.push_back(fmt::format("{}.{}", stem, axis));
  }
  const auto nearest = nearest_word(name, names);
  throw InputError(
      fmt::format("unknown name {}; {}", in_quotes(name),
                  nearest ? fmt::format("did you mean '{}'?", *nearest) : "declare it first, with its type"));
}

Lowering::Place Lowering::locate(const Expression& expression) {
  if (expression.kind == Expression::Kind::Unary && expression.text == "*") {
    const Value pointer = evaluate(expression.operands[0]);
    point_at(expression.column);
    return locate_in_memory(pointer, {zero_of(kInt)});
  }
  point_at(expression.column);
  if (expression.kind != Expression::Kind::Name && expression.kind != Expression::Kind::Index) {
    throw InputError("expected a variable or an array's element");
  }
  const std::size_t dot = expression.text.find('.');
  const auto variable = find_variable(std::string_view(expression.text).substr(0, dot));
  if (!variable) fail_unknown_name(expression.text);
  std::vector<Value> indices;
  if (dot != std::string::npos) indices.push_back(member_index(expression.text.substr(dot)));
  for (const Expression& index : expression.operands) {
    const bool is_member = index.kind == Expression::Kind::Name && index.text.starts_with('.');
    indices.push_back(is_member ? member_index(index.text) : evaluate(index));
  }
  point_at(expression.column);
  const Value& value = variables_[*variable].value;
  if (value.pointer && dot != std::string::npos && !value.pointer->extents.empty()) expect_number(value);
  return value.pointer ? locate_in_memory(value, indices) : locate_in_registers(*variable, indices);
}

void Lowering::move_to_local_memory(const Variable& variable) {
  if (variable.extents.empty()) return;
  findings_.in_local_memory.insert(variable.declaration);
  throw StartAgain();
}

Lowering::Place Lowering::locate_in_registers(std::size_t variable, const std::vector<Value>& indices) {
  const Variable& array = variables_[variable];
  const Type type = array.value.type;
  const std::string& name = array.declaration->name;
  check_index_count(indices.size(), array.extents.size(), type, name);
  if (indices.size() < array.extents.size()) move_to_local_memory(array);
  Place place{.variable = variable};
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const bool is_component = i == array.extents.size();
    check_index(indices[i], is_component ? type.count : array.extents[i], name);
    const auto index = known_integer(indices[i]);
    if (!index) {
      move_to_local_memory(array);
      throw InputError(fmt::format("the index of vector '{}' must be known before the launch; unroll the loop", name));
    }
    if (is_component) {
      place.component = static_cast<int>(*index);
    } else {
      place.first_word = place.first_word * array.extents[i] + *index * type.words();
    }
  }
  return place;
}

Lowering::Place Lowering::locate_in_memory(Value pointer, const std::vector<Value>& indices) {
  check_index_count(indices.size(), pointer_of(pointer).extents.size(), pointer.type, pointer_of(pointer).name);
  for (const Value& index : indices) {
    Pointer whole = pointer_of(pointer);
    if (whole.extents.empty()) {
      whole.extents = {pointer.type.count};
      pointer = {pointer.type.scalar(), pointer.words, false, whole};
    }
    check_index(index, whole.extents[0], whole.name);
    pointer = memory_.advanced(pointer, index);
    if (pointer.pointer) pointer.pointer->extents.erase(pointer.pointer->extents.begin());
  }
  return {.address = std::move(pointer)};
}

Value Lowering::address_of(const Expression& expression) {
  Place place = locate(expression);
  if (place.variable) move_to_local_memory(variables_[*place.variable]);
  if (!place.address.pointer) throw InputError("only an array's element has an address");
  std::vector<std::int64_t>& extents = place.address.pointer->extents;
  extents.insert(extents.begin(), 0);
  return place.address;
}

Value Lowering::read(const Place& place) {
  if (!place.variable) return pointer_of(place.address).extents.empty() ? memory_.load(place.address) : place.address;
  const Value& all = variables_[*place.variable].value;
  const auto first = all.words.begin() + place.first_word;
  const Value element{all.type, {first, first + all.type.words()}};
  return place.component ? component(builder_, element, *place.component) : element;
}

void Lowering::write(const Place& place, const Value& value) {
  if (!place.variable) return memory_.store(place.address, value);
  Variable& variable = variables_[*place.variable];
  if (variable.declaration->is_const) {
    throw InputError(fmt::format("'{}' is const, so it cannot be written", variable.declaration->name));
  }
  const Type type = variable.value.type;
  const Value element =
      place.component ? with_component(builder_, read({.variable = place.variable, .first_word = place.first_word}),
                                       *place.component, convert(builder_, value, type.scalar()))
                      : convert(builder_, value, type);
  std::ranges::copy(element.words, variable.value.words.begin() + place.first_word);
}

}  // namespace warpsim::synthetic
