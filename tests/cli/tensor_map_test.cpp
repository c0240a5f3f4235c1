#include <functional>

#include "cli/async_kernels.hpp"
#include "support/input_file.hpp"

namespace warpsim {
namespace {

/// The tensor has 16 rows of 64 words, each of which holds its index.
struct TensorMaps : AsyncKernels {
  struct Request {
    std::string map = "sizes=64x16,box=32x8";
    int x = 0;
    int y = 0;
    int expected_bytes = 1024;
    int waits = 1;
  };

  [[nodiscard]] CommandOutcome show_tile(const Request& request, const Words& options = {}) const {
    return launch("show_tile", "1", 256,
                  {fmt::format("tensor_map({}):a=u32[1024]:i", request.map), fmt::format("i32:{}", request.x),
                   fmt::format("i32:{}", request.y), fmt::format("u32:{}", request.expected_bytes),
                   fmt::format("i32:{}", request.waits), "out=u32[256]"},
                  options);
  }

  void check_tile(const CommandOutcome& outcome, const std::function<int(int row, int column)>& word_at) const {
    std::vector<std::uint32_t> expected(256);
    for (int i = 0; i < std::ssize(expected); ++i) expected[i] = word_at(i / 32, i % 32);
    CHECK(result_of(outcome, expected.size()) == expected);
  }

  /// `fields` follow a Job's first.
  [[nodiscard]] CommandOutcome show_job(const std::string& fields) {
    const std::string workload = fmt::format(R"({{
      "buffers": {{"a": {{"type": "u32", "count": 1024, "init": "i"}}, "out": {{"type": "u32", "count": 256}}}},
      "kernels": {{"show_job": {{"source": "{}"}}}},
      "steps": [{{"launch": "show_job", "grid": 1, "block": 256, "args": [{{"struct": [{{"i32": 3}},
{}]}}]}}]}})",
                                             listing, fields);
    return run_warpsim({"run", folder.write("job.json", workload), "--dump-buffers", folder / "dump"});
  }
};

TEST_CASE_METHOD(TensorMaps, "A tensor map's keys choose what a box holds") {
  const Words mode{GENERATE("--quiet", "--untimed", "--check")};
  check_tile(show_tile({.x = 8, .y = 2}, mode), [](int row, int column) { return 64 * (row + 2) + column + 8; });
  check_tile(show_tile({"sizes=(4*5, 6), box=(32,8), strides=512, offset=4, l2_promotion=128"}, mode),
             [](int row, int column) { return row < 6 && column < 20 ? 4 + 128 * row + column : 0; });
  check_tile(show_tile({"sizes=64x16,box=32x16,element_strides=1x2"}, mode),
             [](int row, int column) { return 128 * row + column; });
  check_tile(show_tile({"sizes=256x16,box=128x8,type=u8"}, mode),
             [](int row, int column) { return 64 * row + column; });
  // The PTX manual's pattern: a row's 16-byte chunks are XORed with its number.
  check_tile(show_tile({"sizes=64x16,box=32x8,swizzle=128"}, mode),
             [](int row, int column) { return 64 * row + (column ^ 4 * row); });
  // An H100's NaN.
  check_tile(show_tile({.map = "sizes=64x16,box=32x8,type=f32,fill=nan", .y = -1}, mode),
             [](int row, int column) { return row == 0 ? 0x7ff77ff7 : 64 * (row - 1) + column; });
}

TEST_CASE_METHOD(TensorMaps, "A bad tensor map is refused with its option and cause") {
  const auto [map, cause] = GENERATE(table<std::string, std::string>({
      {"size=64x16,box=32x8", "a tensor map has no 'size'; did you mean 'sizes'?"},
      {"sizes=64,16,box=32,8", "expected KEY=VALUE, not '16'"},
      {"sizes=64x16,box=32x8,box=16x16", "'box' is given twice"},
      {"sizes=64x16,box=32x8,type=", "'type' has no value"},
      {"sizes=64x16", "the key 'box' is missing"},
      {"sizes=64x16,box=32", "'box' needs 2 numbers in this map of 2 dimensions, but has 1"},
      {"sizes=64x16,box=32x8,strides=4x256", "'strides' needs 1 number in this map of 2 dimensions, but has 2"},
      {"sizes=4x1x1x1x1x1,box=4", "expected one to five sizes"},
      {"sizes=64x16,box=32x8,swizzle=16", "'swizzle' must be one of 0, 32, 64, 128 bytes"},
      {"sizes=64x16,box=32x8,im2col_lower=0", "im2col needs three dimensions or more"},
      {"sizes=63x16,box=32x8", "CUDA would refuse this tensor map: its stride in dimension 1 is 252 bytes"},
      {"sizes=64x16,box=32x8,offset=1", "CUDA would refuse this tensor map: its address is no multiple of 16"},
      {"sizes=64x16,box=32x8,swizzle=64", "CUDA would refuse this tensor map: a row of the box has 128 bytes"},
      {"sizes=64x16,box=32x8,fill=nan", "CUDA would refuse this tensor map: only floating-point types"},
  }));
  check_failure(show_tile({map}), 2, fmt::format("--arg tensor_map({}):a=u32[1024]:i: {}", map, cause));
}

TEST_CASE_METHOD(TensorMaps, "So is one that is given in the wrong way") {
  const auto passing = [&](const std::string& first, const std::string& last = "u32[256]") {
    return launch("show_tile", "1", 256, {first, "i32:0", "i32:0", "u32:1024", "i32:1", last});
  };
  const std::string map = "tensor_map(sizes=64x16,box=32x8):";
  check_failure(passing("u32[1024]"), 2, "is it a tensor_map?");
  check_failure(passing(map + "a=u32[1024]", map + "a"), 2, "a tensor map can be passed only by value");
  check_failure(passing(map + "b"), 2, map + "b: no earlier buffer is named 'b'");
  check_failure(passing(map + "u32:1"), 2, "describes a buffer, not a scalar");
  check_failure(passing(map + "u33[4]"), 2, map + "u33[4]: unknown type");
  check_failure(passing("a=" + map + "u32[1024]"), 2, "expected its keys and then its buffer");
  check_failure(show_job(R"({"tensor_map": {"buffer": "a", "sizes": [64, 16], "box": [32]}}, "out")"), 2,
                "job.json:5:58: steps[0].args[0].struct[1].tensor_map.box: 'box' needs 2 numbers");
}

TEST_CASE_METHOD(TensorMaps, "A tensor map in a struct lies where the kernel's CUDA put it") {
  const std::string fields = R"({"tensor_map": {"buffer": "a", "sizes": [64, 16], "box": [32, 8]}}, "out")";
  const auto three_rows_down = [](int row, int column) { return 64 * (row + 3) + column; };
  check_tile(show_job(fields), three_rows_down);

  // With CUDA 12's alignment the struct has 256 bytes, and its fields are 64 bytes nearer its start.
  listing = folder.write("cuda_12.sass", R"(.architecture sm_90a
.kernel "show_job"
.registers 8
.parameter_base 0x240
.parameter 0 256
0000 LDC.64 R2, c[0x0][0x300] ; stall=15 write=0
0010 LDC R4, c[0x0][0x240] ; stall=15 write=1
0020 STG.E [R2.64], R4 ; stall=1 wait=0,1
0030 EXIT ;
.end)");
  CHECK(result_of(show_job(fields), 256)[0] == 3);
}

TEST_CASE_METHOD(TensorMaps, "A map may be larger than its buffer, but a copy from there faults") {
  const std::string map = "sizes=64x32,box=32x8";
  CHECK(show_tile({.map = map, .y = 8}).status == 0);
  check_failure(show_tile({.map = map, .y = 9}), 1, "out-of-bounds read of 128 bytes at byte 4096 of buffer a");
}

TEST_CASE_METHOD(TensorMaps, "A wrong count of bytes is a deadlock that names the mbarrier and the difference") {
  const Words mode{GENERATE("--quiet", "--untimed")};
  const std::string mbarrier = "the mbarrier at byte 1024 of shared memory";
  const CommandOutcome too_many = show_tile({.expected_bytes = 1040}, mode);
  check_failure(too_many, 1, "16 bytes that it expects are missing");
  CHECK_THAT(too_many.error, ContainsSubstring("deadlock") && ContainsSubstring(mbarrier));
  const CommandOutcome too_few = show_tile({.expected_bytes = 1000}, mode);
  check_failure(too_few, 1, "has had 24 bytes more than it expects");
  CHECK_THAT(too_few.error, ContainsSubstring("deadlock") && ContainsSubstring(mbarrier));
}

TEST_CASE_METHOD(TensorMaps, "--check catches a read before its copy's wait") {
  const std::string mode = GENERATE("--quiet", "--untimed");
  check_failure(show_tile({.waits = 0}, {"--check", mode}), 1, "with no wait on that copy's mbarrier");
  for (const std::string gpu : {"a100", "h100"}) {
    const auto copy = [&](const std::string& waits) {
      return launch("copy_async", "1", 64, {"u32[64]:i", "out=u32[64]", waits}, {"--check", mode, "--gpu", gpu});
    };
    check_failure(copy("i32:0"), 1, "with no wait for that copy");
    CHECK(result_of(copy("i32:1"), 64)[1] == 62);
  }
}

TEST_CASE_METHOD(TensorMaps, "What has no TMA says so") {
  check_failure(show_tile({}, {"--write-traces", folder / "traces"}), 2, "the format cannot describe UTMALDG");
  const CommandOutcome sampled = launch(
      "show_tile", "400", 256,
      {"tensor_map(sizes=64x16,box=32x8):u32[1024]", "i32:0", "i32:0", "u32:1024", "i32:1", "u32[256]"}, {"--sample"});
  CHECK_THAT(sampled.out, ContainsSubstring("simulated whole: it is small"));

  const std::string both = read_text_file(listing, mebibytes(1));
  listing = folder.write("hopper_only.sass", both.substr(both.find(".architecture sm_90a")));
  check_failure(show_tile({}, {"--gpu", "a100"}), 2, "it has no tensor memory accelerator (TMA)");
}

}  // namespace
}  // namespace warpsim
