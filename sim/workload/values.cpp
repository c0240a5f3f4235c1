#include "workload/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "support/host_vectors.hpp"
#include "support/quantity_text.hpp"
#include "warpsim/errors.hpp"
#include "workload/elements.hpp"
#include "workload/index_expression.hpp"
#include "workload/npy.hpp"
#include "workload/parameters.hpp"

namespace warpsim {
namespace {

constexpr std::size_t kValuesInBatch = 256;

/// Elements that `formula(first index, batch)` fills in. They are converted afterwards, so that both loops stay tight.
template <class Value, class Formula>
class FormulaValues final : public ElementSource {
 public:
  FormulaValues(ElementType type, Formula formula) : ElementSource(type), formula_(formula) {}

 private:
  void generate(std::int64_t first, std::int64_t count, std::byte* bytes) const override {
    std::array<Value, kValuesInBatch> batch;
    for (std::int64_t done = 0; done < count; done += kValuesInBatch) {
      const auto values = std::span(batch).first(std::min(kValuesInBatch, static_cast<std::size_t>(count - done)));
      with_widest_host_vectors(
          [values, formula = formula_, start = static_cast<std::uint64_t>(first + done)] { formula(start, values); });
      store_elements(type(), values, bytes + size_of(type(), done).count());
    }
  }

  Formula formula_;
};

template <class Value, class Formula>
Values formula_values(ElementType type, Formula formula) {
  return {std::make_shared<FormulaValues<Value, Formula>>(type, formula)};
}

Values parse_uniform(const JsonInput& input, ElementType type, const Parameters& parameters) {
  input.allow_keys({"uniform", "seed"});
  const std::vector<JsonInput> bounds = input.at("uniform").elements();
  if (bounds.size() != 2) input.at("uniform").fail("expected [low, high]");
  const double low = to_real(evaluate_real(bounds[0], parameters));
  const double width = to_real(evaluate_real(bounds[1], parameters)) - low;
  if (!std::isfinite(width)) input.at("uniform").fail("the range is too wide");
  const auto seed = static_cast<std::uint64_t>(
      integer_or(input, "seed", parameters, 0, std::numeric_limits<std::uint32_t>::max(), 0));
  return formula_values<double>(type, [=](std::uint64_t first, std::span<double> values) {
    // In one loop, the host could not overlap so long a chain with the next.
    std::array<std::uint64_t, kValuesInBatch> numbers;
    SplitMix random(seed, first);
    for (std::size_t i = 0; i < values.size(); ++i) numbers[i] = random.next();
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = low + width * SplitMix::fraction_of(numbers[i]);
  });
}

Values parse_sequence(const JsonInput& input, ElementType type, const Parameters& parameters) {
  using Limits = std::numeric_limits<std::int64_t>;
  input.allow_keys({"start", "step", "modulo", "uniform", "file"});
  const auto start =
      static_cast<std::uint64_t>(integer_or(input, "start", parameters, Limits::min(), Limits::max(), 0));
  const auto step = static_cast<std::uint64_t>(integer_or(input, "step", parameters, Limits::min(), Limits::max(), 1));
  const std::int64_t modulo = integer_or(input, "modulo", parameters, 1, Limits::max(), 0);
  return formula_values<std::int64_t>(type, [=](std::uint64_t index, std::span<std::int64_t> values) {
    for (std::int64_t& value : values) {
      value = static_cast<std::int64_t>(start + step * index++);
      if (modulo == 0) continue;
      const std::int64_t remainder = value % modulo;
      value = remainder < 0 ? remainder + modulo : remainder;
    }
  });
}

Values parse_list(const JsonInput& input, ElementType type, const Parameters& parameters) {
  const std::vector<JsonInput> elements = input.elements();
  std::vector<std::byte> bytes;
  for (const JsonInput& element : elements) {
    const std::vector<std::byte> one = evaluate_element(type, element, parameters);
    bytes.insert(bytes.end(), one.begin(), one.end());
  }
  return {stored_bytes(std::move(bytes)), std::ssize(elements)};
}

Values parse_file(const JsonInput& input, ElementType type, const std::filesystem::path& folder) {
  input.allow_keys({"file"});
  const JsonInput file = input.at("file");
  const std::filesystem::path path = folder / file.string();
  try {
    const NpyArray array = open_npy(path, type);
    return {array.data, array.count};
  } catch (const InputError& error) {
    file.fail(error.what());
  }
}

}  // namespace

Values parse_values(const JsonInput& input, ElementType type, const ValueScope& scope) {
  if (input.is_string()) return {compile_index_expression(input, type, scope)};
  if (input.is_array()) return parse_list(input, type, scope.parameters);
  if (!input.is_object()) return {repeated_bytes(evaluate_element(type, input, scope.parameters))};
  if (input.find("uniform")) return parse_uniform(input, type, scope.parameters);
  if (input.find("file")) return parse_file(input, type, scope.folder);
  return parse_sequence(input, type, scope.parameters);
}

void check_values(const Values& values, const JsonInput& input, ElementType type, std::int64_t first,
                  std::int64_t count) {
  if (values.count && *values.count != count) {
    input.fail(fmt::format("there are {} values for {} elements", with_commas(*values.count), with_commas(count)));
  }
  if (values.count) return;
  for (const std::int64_t index : {first, first + count - 1}) {
    read_bytes(*values.bytes, size_of(type, index), size_of(type));
  }
}

}  // namespace warpsim
