#include <regex>

#include "program/exec_fixture.hpp"
#include "support/input_file.hpp"

namespace warpsim {
namespace {

struct Scenarios : ExecFixture {
  static std::string source(const std::string& name) {
    return std::filesystem::absolute("tests/data/scenarios/" + name + ".cu");
  }

  static Words scenarios_of(const std::string& name) {
    const std::string text = read_binary_file(source(name), mebibytes(1));
    const std::regex heading(R"(SCENARIO\((\w+)\))");
    Words scenarios(std::sregex_token_iterator(text.begin(), text.end(), heading, 1), std::sregex_token_iterator{});
    REQUIRE(!scenarios.empty());
    return scenarios;
  }

  void check(const std::string& name, const std::string& scenario, Words words = {}, int status = 0) const {
    words.insert(words.begin(), {"exec", source(name), scenario});
    const ProcessOutcome outcome = warpsim(words);
    INFO(scenario << '\n' << outcome.out << outcome.error);
    CHECK(outcome.status == status);
    CHECK_THAT(outcome.out, !ContainsSubstring("not so"));
  }

  /// In one folder, so that the program is compiled once.
  void check_all(const std::string& name, const Words& options = {}) const {
    for (const std::string& scenario : scenarios_of(name)) check(name, scenario, options);
  }
};

TEST_CASE_METHOD(Scenarios, "Hosts and GPUs wait for each other in every way that they can on a card", "[toolkit]") {
  check_all("waiting");
}

TEST_CASE_METHOD(Scenarios, "A host's clocks count what they would beside a card", "[toolkit]") { check_all("clocks"); }

TEST_CASE_METHOD(Scenarios, "Graphs, priorities and the place of memory change time as on a card", "[toolkit]") {
  check_all("durations");
}

TEST_CASE_METHOD(Scenarios, "Contexts, captures, objects and memory last as long as CUDA says", "[toolkit]") {
  check_all("lifetimes", {"--compiler-flag=-lcuda"});
}

TEST_CASE_METHOD(Scenarios, "A program can have several GPUs", "[toolkit]") {
  for (const std::string& scenario : scenarios_of("two_gpus")) {
    check("two_gpus", scenario, {"--gpus", "2"}, scenario == "a_kernel_reaches_a_peer_only_with_access" ? 1 : 0);
  }
}

TEST_CASE_METHOD(Scenarios, "Work that a program leaves, and that never ends, makes its report partial", "[toolkit]") {
  const Words command{"exec", source("waiting"), "end_with_a_kernel_that_does_not"};
  CHECK_THAT(warpsim(command).error, ContainsSubstring("The program ended while the GPU had work"));
  const nlohmann::json report = report_of(command);
  CHECK(report["partial"] == true);
  CHECK(report["launches"].size() == 1);
}

}  // namespace
}  // namespace warpsim
