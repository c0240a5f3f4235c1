#include "support/json_input.hpp"

#include <array>
#include <random>

#include "common/catch.hpp"
#include "common/temporary_folder.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

JsonInput json_of(std::string_view text) { return JsonInput::parse(text, "f.json"); }

TEST_CASE("JSON values know their line, column and path") {
  const JsonInput root =
      json_of("// \"a\": [\n{\"é\\\"\": 1,/* } */\"steps\": [\n  {\"grid\": [4/**/, -2.5e1, null]}]}");
  const auto grid = root.at("steps").elements().at(0).at("grid").elements();
  CHECK(root.at("é\"").place() == "f.json:2:9: é\"");
  CHECK(grid.at(0).place() == "f.json:3:13: steps[0].grid[0]");
  CHECK(grid.at(1).place() == "f.json:3:20: steps[0].grid[1]");
  CHECK(grid.at(1).number() == -25);
  CHECK(grid.at(2).is_null());
}

TEST_CASE("JSON reads alike however an editor saved it") {
  const std::string plain = "{\n// note\n\"a\": 1\n}\n";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : plain) utf16 += {letter, '\0'};
  for (const std::string& text : {"\xEF\xBB\xBF" + plain, std::string("{\r\n// note\r\n\"a\": 1\r\n}\r\n"),
                                  std::string("{\r// note\r\"a\": 1\r}"), utf16}) {
    CHECK(json_of(text).at("a").place() == "f.json:3:6: a");
  }
}

TEST_CASE("Malformed JSON is refused with its place and cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"{\"count\": 1O8}", "f.json:1:11: '1O8' is not a valid number"},
      {"{\"count\": 010}", "f.json:1:11: '010' is not a valid number"},
      {"{\"a\": 1,\n \"a\": 2}", "f.json:2:2: the key 'a' is given twice; the first is on line 1"},
      {"[18446744073709551616]", "f.json:1:2: '18446744073709551616' does not fit in 64 bits"},
      {"[1e999]", "f.json:1:2: '1e999' is not a valid number"},
      {"[1, 2,\n]", "f.json:2:1: JSON allows no comma before ']'"},
      {"{count: 1}", "f.json:1:2: 'count' is not valid JSON"},
      {"{\"a\": 1\n \"b\": 2}", "f.json:2:2: unexpected string literal"},
      {"{\n\"a\": [1", "the file ends before the bracket on line 2 is closed"},
      {" \n", "the file is empty"},
      {std::string("{}\0x", 4), "f.json:1:3: this is not a text file"},
      {std::string(100'000, '['), "f.json:1:129: brackets are nested more than 128 deep"},
  }));
  CHECK_THROWS_WITH(json_of(text), ContainsSubstring(message));
}

TEST_CASE("JSON values of the wrong type or size are refused") {
  CHECK(json_of("1e6").integer() == 1'000'000);
  CHECK(json_of("18446744073709551615").unsigned_integer() == ~std::uint64_t{0});
  CHECK_THROWS_WITH(json_of("9223372036854775808").integer(), ContainsSubstring("too large"));
  CHECK_THROWS_WITH(json_of("1.5").integer(), ContainsSubstring("expected a whole number, but found 1.5"));
  CHECK_THROWS_WITH(json_of("-1").unsigned_integer(), ContainsSubstring("expected 0 or more"));
  CHECK_THROWS_WITH(json_of("[]").find("a"), ContainsSubstring("expected an object in { }, but found a list"));
  CHECK_THROWS_WITH(json_of(R"({"format_version": 2})").check_format_version(1), ContainsSubstring("newer warpsim"));
}

TEST_CASE("Misspelt JSON keys and values get a suggestion") {
  const JsonInput root = json_of(R"({"gird": "flaot"})");
  constexpr std::array<std::string_view, 2> kTypes{"int", "float"};
  CHECK_THROWS_WITH(root.allow_keys({"block", "grid"}), "f.json:1:2: unknown key 'gird'; did you mean 'grid'?");
  CHECK_THROWS_WITH(root.allow_keys({"x", "y"}), ContainsSubstring("choose from x, y"));
  CHECK_THROWS_WITH(root.at("grid"), ContainsSubstring("is 'gird' meant to be it?"));
  CHECK_THROWS_WITH(root.at("gird").one_of(kTypes), ContainsSubstring("did you mean 'float'?"));
}

TEST_CASE("Files that are absent, folders or too large are refused") {
  TemporaryFolder folder;
  CHECK_THROWS_WITH(JsonInput::read_file(folder / "absent.json"), ContainsSubstring("No such file"));
  CHECK_THROWS_WITH(JsonInput::read_file(folder.path()), ContainsSubstring("Is a directory"));
  std::filesystem::resize_file(folder.write("huge.json", ""), std::uintmax_t{1} << 30);
  CHECK_THROWS_WITH(JsonInput::read_file(folder / "huge.json"), ContainsSubstring("larger than the limit of 64 MiB"));
}

TEST_CASE("Damaged JSON either parses or names its place") {
  const std::string original = R"({"a": [1, -2.5e3, true, null], /* c */ "b\"": {"c": "d\\"}} // end)";
  const std::string letters = "\"\\/*{}[],:\n0e-\xC3 ";
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = original;
    for (int edit = 0; edit <= trial % 3; ++edit) text[random() % text.size()] = letters[random() % letters.size()];
    try {
      json_of(text);
    } catch (const InputError& error) {
      ++refused;
      REQUIRE(std::string_view(error.what()).starts_with("f.json:"));
    }
  }
  CHECK(refused > 1000);
}

}  // namespace
}  // namespace warpsim
