#include "sweep/value_list.hpp"

#include <utility>

#include "common/catch.hpp"
#include "sweep/amount.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::sweep {
namespace {

std::vector<double> numbers_in(const std::string& range) {
  std::vector<double> numbers;
  for (const std::string& text : expand_range(range)) numbers.push_back(parse_amount(text).value_or(Amount{-1}).value);
  return numbers;
}

TEST_CASE("Ranges count, step or multiply, in either direction and in any unit") {
  using Numbers = std::vector<double>;
  CHECK(numbers_in("1..4") == Numbers{1, 2, 3, 4});
  CHECK(numbers_in("32..100:32") == Numbers{32, 64, 96});
  CHECK(numbers_in("8..2:3") == Numbers{8, 5, 2});
  CHECK(numbers_in("32..256:x2") == Numbers{32, 64, 128, 256});
  CHECK(numbers_in("27..1:x3") == Numbers{27, 9, 3, 1});
  CHECK(numbers_in("512KiB..2MiB:x2") == Numbers{1 << 19, 1 << 20, 1 << 21});
  CHECK(numbers_in("1GHz..1.5GHz:250MHz") == Numbers{1e9, 1.25e9, 1.5e9});
  // 0.1 + 0.1 + 0.1 is more than 0.3 in binary.
  CHECK(numbers_in("0.1..0.3:0.1") == Numbers{0.1, 0.2, 0.3});
  // Whole numbers stay whole, and none comes twice: 1, 1.2, 1.44, 1.73, 2.07, 2.49, 2.99.
  CHECK(numbers_in("1..3:x1.2") == Numbers{1, 2, 3});
}

TEST_CASE("A range that makes no sense says why") {
  const auto [range, cause] = GENERATE(table<std::string, std::string>({{"1..8:0", "a step of 0"},
                                                                        {"0..8:x2", "must be above 0"},
                                                                        {"1..8:x1", "not 1"},
                                                                        {"1MiB..2GHz", "same kind at both ends"},
                                                                        {"1MiB..4MiB", "needs a step"},
                                                                        {"1...8", "three dots"},
                                                                        {"a..z", "is not a number"},
                                                                        {"1..1e12", "over 100,000 values"}}));
  CHECK_THROWS_WITH(expand_range(range), ContainsSubstring(cause));
}

TEST_CASE("Commas separate values, except in brackets") {
  CHECK(split_list(" 1, min(n, 4) ,[1,2]") == std::vector<std::string>{"1", "min(n, 4)", "[1,2]"});
  CHECK_THROWS_WITH(split_list("1,,2"), ContainsSubstring("empty"));
  CHECK_THROWS_WITH(split_list("1,000,000"), ContainsSubstring("without them"));
}

}  // namespace
}  // namespace warpsim::sweep
