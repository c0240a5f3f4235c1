#include <boost/algorithm/string/replace.hpp>

#include "cli/async_kernels.hpp"
#include "support/input_file.hpp"

namespace warpsim {
namespace {

struct Clusters : AsyncKernels {
  using Ranks = std::vector<std::uint32_t>;

  /// Of a grid of 4x2 blocks.
  [[nodiscard]] CommandOutcome write_ranks(const std::string& entry, const Words& options = {}) const {
    return launch(entry, "4,2", 32, {"out=u32[8]"}, options);
  }
};

TEST_CASE_METHOD(Clusters, "A cluster's shape comes from the launch, or from its kernel") {
  CHECK(result_of(write_ranks("any_cluster"), 8) == Ranks(8, 0));
  CHECK(result_of(write_ranks("any_cluster", {"--cluster", "1x2"}), 8) == Ranks{0, 0, 0, 0, 1, 1, 1, 1});
  CHECK(result_of(write_ranks("some_cluster", {"--cluster", "4"}), 8) == Ranks{0, 1, 2, 3, 0, 1, 2, 3});
  CHECK(result_of(write_ranks("square_cluster"), 8) == Ranks{0, 1, 0, 1, 2, 3, 2, 3});
}

TEST_CASE_METHOD(Clusters, "A cluster that cannot run is refused with the cause") {
  check_failure(write_ranks("any_cluster", {"--cluster", "0"}), 2, "--cluster 0: must be at least 1");
  check_failure(write_ranks("any_cluster", {"--cluster", "3"}), 2, "3x1x1 does not divide the grid of 4x2x1");
  check_failure(write_ranks("some_cluster"), 2, "must be launched with a cluster size");
  check_failure(write_ranks("square_cluster", {"--cluster", "4"}), 2, "needs exactly 2x2x1");
  check_failure(write_ranks("small_cluster", {"--cluster", "4"}), 2, "allows at most 2 blocks");
  check_failure(run_warpsim({"run", kShareRows, "--param", "blocks=17"}), 2,
                "steps[0]: cannot launch 'share_rows': a cluster of 17x1x1 has 17 blocks; h100 allows at most 16");
  check_failure(launch("copy_async", "2", 64, {"u32[64]", "u32[64]", "i32:1"}, {"--cluster", "2", "--gpu", "a100"}), 2,
                "a100 has no thread block clusters");
}

TEST_CASE_METHOD(Clusters, "Traces decline clusters, and samples do not") {
  check_failure(write_ranks("square_cluster", {"--write-traces", folder / "traces"}), 2,
                "the format cannot describe thread block clusters");
  CHECK_THAT(launch("any_cluster", "400", 32, {"u32[400]"}, {"--cluster", "2", "--sample"}).out,
             ContainsSubstring("simulated whole: it is small"));
}

TEST_CASE_METHOD(Clusters, "A listing keeps what its kernels ask of clusters") {
  const std::string text = read_text_file(listing, mebibytes(1));
  const CommandOutcome relisted = run_warpsim({"compile", listing, "--arch", "sm_90a"});
  CHECK_THAT(relisted.out, ContainsSubstring(".format_version 2\n") &&
                               ContainsSubstring(".needs_cluster\n.cluster 2 2 1\n") &&
                               ContainsSubstring(".max_cluster_blocks 2\n"));

  SECTION("Version 1 has only their number of blocks") {
    std::string old = boost::replace_first_copy(text, ".format_version 2", ".format_version 1");
    boost::replace_first(old, ".cluster 2 2 1", ".cluster_blocks 4");
    for (const char* directive : {".needs_cluster\n", ".max_cluster_blocks 2\n"})
      boost::replace_all(old, directive, "");
    listing = folder.write("old.sass", old);
    CHECK(result_of(write_ranks("any_cluster"), 8) == Ranks(8, 0));
    CHECK(result_of(write_ranks("square_cluster", {"--cluster", "2,2"}), 8) == Ranks{0, 1, 0, 1, 2, 3, 2, 3});
    check_failure(write_ranks("square_cluster"), 2, "must be launched with a cluster size");
  }
}

TEST_CASE("Multicast, atomics between blocks and the TMA's sums are right, checked or untimed") {
  const std::string blocks = GENERATE("1", "3", "16");
  const CommandOutcome outcome = run_warpsim({"run", AsyncKernels::kShareRows, "--param", "blocks=" + blocks,
                                              GENERATE("--instructions", "--untimed", "--check")});
  INFO(outcome.error);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("as expected in sums, totals"));
}

TEST_CASE_METHOD(Clusters, "A sweep varies a cluster's size and a tensor map's") {
  const CommandOutcome outcome = run_warpsim({"sweep", kShareRows, "--param", "blocks=2,17", "--param", "rows=1,2",
                                              "--store", folder / "store", "--csv", "-"});
  for (const char* point : {"h100,2,1,false,false,ok,", "h100,2,2,false,false,ok,", "h100,17,2,false,false,invalid,"}) {
    CHECK_THAT(outcome.out, ContainsSubstring(point));
  }
}

TEST_CASE_METHOD(Clusters, "Atomics of 64 bits through generic addresses lose nothing, in any block's shared memory") {
  const std::string mode = GENERATE("--quiet", "--untimed");
  const auto count = [&](const std::string& synchronises) {
    return launch("count_wide", "2", 64, {"sums=u64[2]", "swapped=u64[2]", synchronises},
                  {"--cluster", "2", "--check", mode});
  };
  const CommandOutcome outcome = count("i32:1");
  CHECK(result_of<std::uint64_t>(outcome, 2, "sums") == std::vector<std::uint64_t>(2, 128));
  CHECK(result_of<std::uint64_t>(outcome, 2, "swapped") == std::vector<std::uint64_t>(2, 64 * 65 / 2));
  check_failure(count("i32:0"), 1, "shared-memory race");
}

}  // namespace
}  // namespace warpsim
