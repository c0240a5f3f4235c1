#include "workload/expectation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/quantity_text.hpp"
#include "support/suggest.hpp"
#include "workload/elements.hpp"
#include "workload/parameters.hpp"

namespace warpsim {
namespace {

constexpr std::int64_t kComparedAtOnce = 1024;
constexpr EnumArray<ElementType, double> kDefaultTolerances{{0, 0, 0, 0, 0, 0, 0, 0, 2e-3, 1.6e-2, 1e-5, 1e-12}};

double tolerance_or(const JsonInput& input, std::string_view key, const Parameters& parameters, double otherwise) {
  const auto value = input.find(key);
  if (!value) return otherwise;
  const double tolerance = to_real(evaluate_real(*value, parameters));
  if (tolerance < 0) value->fail("a tolerance cannot be negative");
  return tolerance;
}

/// The first, the last, and between them one from each equal stretch, so that no stride can hide from the check.
std::int64_t spot_position(std::int64_t spot, std::int64_t spots, std::int64_t count) {
  if (spot == 0) return 0;
  if (spot == spots - 1) return count - 1;
  const auto stretch_start = [&](std::int64_t stretch) {
    return stretch * (count / spots) + std::min(stretch, count % spots);
  };
  const auto length = static_cast<std::uint64_t>(stretch_start(spot + 1) - stretch_start(spot));
  return stretch_start(spot) + static_cast<std::int64_t>(SplitMix(0, static_cast<std::uint64_t>(spot)).next() % length);
}

}  // namespace

/// Compares elements, and remembers the first wrong one and the worst.
class Expectation::Tally {
 public:
  explicit Tally(const Expectation& expectation) : expectation_(expectation) {}

  void compare(std::int64_t first, std::span<const std::byte> found, std::span<const std::byte> expected) {
    const ElementType type = expectation_.type_;
    const std::int64_t count = size_of(found) / size_of(type);
    compared_ += count;
    if (std::ranges::equal(found, expected)) return;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::size_t offset = as_size(size_of(type, i));
      compare_one(first + i, &found[offset], &expected[offset]);
    }
  }

  [[nodiscard]] bool empty() const { return compared_ == 0; }

  [[nodiscard]] Verdict verdict() const {
    if (wrong_ == 0) {
      return {true, fmt::format("{} {} as expected", with_commas(compared_), compared_ == 1 ? "element" : "elements")};
    }
    return {false, fmt::format("{} of {} checked elements {} wrong; {}{}", with_commas(wrong_), with_commas(compared_),
                               wrong_ == 1 ? "is" : "are", first_wrong_,
                               worst_ == first_wrong_ ? "" : "; the worst, " + worst_)};
  }

 private:
  void compare_one(std::int64_t index, const std::byte* found, const std::byte* expected) {
    const ElementType type = expectation_.type_;
    const long double found_value = real_element(type, found);
    const long double expected_value = real_element(type, expected);
    if (expectation_.is_close(found_value, expected_value)) return;
    ++wrong_;
    const long double difference = found_value - expected_value;
    const long double error =
        std::isnan(difference) ? std::numeric_limits<long double>::infinity() : std::abs(difference);
    if (error <= worst_error_) return;
    worst_error_ = error;
    worst_ = fmt::format("element {} is {}, not {}", with_commas(index), element_text(type, found),
                         element_text(type, expected));
    if (std::isfinite(error)) worst_ += fmt::format(" (off by {:.3g})", static_cast<double>(error));
    if (wrong_ == 1) first_wrong_ = worst_;
  }

  const Expectation& expectation_;
  std::int64_t compared_ = 0;
  std::int64_t wrong_ = 0;
  long double worst_error_ = 0;
  std::string first_wrong_;
  std::string worst_;
};

Expectation::Expectation(const BufferTable& buffers, BufferId buffer)
    : buffer_(buffer),
      type_(buffers[buffer].type),
      count_(buffers[buffer].count),
      tolerance_(kDefaultTolerances[type_]) {
  const Parameters parameters = buffers.parameters_of(buffers[buffer]);
  const ValueScope scope = buffers.scope(parameters, buffers[buffer].allocation.gpu);
  const JsonInput input = buffers[buffer].declaration.at("expect");
  if (input.is_object() && !input.find("file")) {
    parse_object(input, buffers, scope);
  } else {
    parse_all_values(input, scope);
  }
}

void Expectation::parse_object(const JsonInput& input, const BufferTable& buffers, const ValueScope& scope) {
  input.allow_keys(
      {"values", "buffer", "samples", "sum", "offset", "count", "spot_checks", "tolerance", "absolute_tolerance"});
  const std::int64_t whole = count_;
  first_ = integer_or(input, "offset", scope.parameters, 0, whole - 1, 0);
  count_ = integer_or(input, "count", scope.parameters, 1, whole - first_, whole - first_);
  tolerance_ = tolerance_or(input, "tolerance", scope.parameters, tolerance_);
  absolute_tolerance_ = tolerance_or(input, "absolute_tolerance", scope.parameters, 0);
  const std::int64_t spots =
      integer_or(input, "spot_checks", scope.parameters, 1, std::numeric_limits<std::int64_t>::max(), count_);
  if (spots < count_) spot_checks_ = spots;

  if (const auto values = input.find("values")) parse_all_values(*values, scope);
  if (const auto other = input.find("buffer")) parse_other_buffer(*other, buffers);
  if (const auto samples = input.find("samples")) parse_samples(*samples, whole, scope);
  if (const auto sum = input.find("sum")) {
    const ElementType wide = is_floating(type_) ? ElementType::F64 : ElementType::I64;
    if (!sum->is_string()) evaluate_scalar(wide, *sum, scope.parameters);
    sum_ = real_element(wide, read_bytes(*parse_values(*sum, wide, scope).bytes, Bytes(0), size_of(wide)).data());
  }
  if (!values_.bytes && !other_buffer_ && samples_.empty() && !sum_) {
    input.fail("nothing is expected: give 'values', 'buffer', 'samples' or 'sum'");
  }
}

void Expectation::parse_all_values(const JsonInput& input, const ValueScope& scope) {
  // Wrapped, an expected 300 would pass a byte that holds 44.
  if (!is_floating(type_) && !input.is_string() && !input.is_object()) {
    for (const JsonInput& number : input.is_array() ? input.elements() : std::vector{input}) {
      evaluate_scalar(type_, number, scope.parameters);
    }
  }
  values_ = parse_values(input, type_, scope);
  check_values(values_, input, type_, first_, count_);
}

void Expectation::parse_other_buffer(const JsonInput& input, const BufferTable& buffers) {
  if (values_.bytes) input.fail("give 'values' or 'buffer', not both");
  const BufferId id = buffers.find(input.string(), buffers[buffer_].allocation.gpu, input);
  const Buffer& other = buffers[id];
  if (id == buffer_) input.fail("a buffer always equals itself");
  if (other.type != type_ || other.count < first_ + count_) {
    input.fail(fmt::format("{} has {} elements of {}, but {} of {} are needed", in_quotes(input.string()),
                           with_commas(other.count), kElementTypeNames[other.type], with_commas(first_ + count_),
                           kElementTypeNames[type_]));
  }
  other_buffer_ = id;
}

void Expectation::parse_samples(const JsonInput& input, std::int64_t buffer_count, const ValueScope& scope) {
  for (const JsonInput& sample : input.elements()) {
    const std::vector<JsonInput> pair = sample.elements();
    if (pair.size() != 2 || pair[1].is_array() || pair[1].is_object()) sample.fail("expected [index, value]");
    const std::int64_t index = evaluate_integer(pair[0], scope.parameters, 0, buffer_count - 1);
    samples_.push_back(
        {index, read_bytes(*parse_values(pair[1], type_, scope).bytes, size_of(type_, index), size_of(type_))});
  }
}

Expectation::Verdict Expectation::check(const BufferReader& read) const {
  Tally tally(*this);
  const bool compares_part = values_.bytes || other_buffer_;
  if (compares_part && spot_checks_) {
    for (std::int64_t spot = 0; spot < *spot_checks_; ++spot) {
      compare_range(first_ + spot_position(spot, *spot_checks_, count_), 1, read, tally);
    }
  } else if (compares_part) {
    for (std::int64_t done = 0; done < count_; done += kComparedAtOnce) {
      compare_range(first_ + done, std::min(kComparedAtOnce, count_ - done), read, tally);
    }
  }
  for (const Sample& sample : samples_) {
    std::vector<std::byte> found(sample.value.size());
    read({buffer_, size_of(type_, sample.index)}, found);
    tally.compare(sample.index, found, sample.value);
  }
  Verdict verdict = tally.verdict();
  if (!sum_) return verdict;

  const long double sum = sum_of_part(read);
  const bool sum_is_right = is_close(sum, *sum_);
  const std::string detail = sum_is_right
                                 ? "the sum as expected"
                                 : fmt::format("the sum is {}, not {} (off by {:.3g})", static_cast<double>(sum),
                                               static_cast<double>(*sum_), static_cast<double>(std::abs(sum - *sum_)));
  return {verdict.met && sum_is_right, tally.empty() ? detail : verdict.detail + "; " + detail};
}

void Expectation::compare_range(std::int64_t first, std::int64_t count, const BufferReader& read, Tally& tally) const {
  std::vector<std::byte> found(as_size(size_of(type_, count)));
  std::vector<std::byte> expected(found.size());
  read({buffer_, size_of(type_, first)}, found);
  if (other_buffer_) {
    read({*other_buffer_, size_of(type_, first)}, expected);
  } else {
    values_.bytes->read(size_of(type_, values_.count ? first - first_ : first), expected);
  }
  tally.compare(first, found, expected);
}

long double Expectation::sum_of_part(const BufferReader& read) const {
  long double sum = 0;
  std::vector<std::byte> bytes;
  for (std::int64_t done = 0; done < count_; done += kComparedAtOnce) {
    bytes.resize(as_size(size_of(type_, std::min(kComparedAtOnce, count_ - done))));
    read({buffer_, size_of(type_, first_ + done)}, bytes);
    for (std::size_t at = 0; at < bytes.size(); at += as_size(size_of(type_))) sum += real_element(type_, &bytes[at]);
  }
  return sum;
}

bool Expectation::is_close(long double found, long double expected) const {
  if (std::isnan(expected)) return std::isnan(found);
  if (std::isinf(expected)) return found == expected;
  return std::abs(found - expected) <= absolute_tolerance_ + tolerance_ * std::abs(expected);
}

}  // namespace warpsim
