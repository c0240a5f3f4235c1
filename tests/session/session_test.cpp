#include "warpsim/session.hpp"

#include <cstring>
#include <nlohmann/json.hpp>
#include <vector>

#include "cli/run_warpsim.hpp"
#include "common/catch.hpp"
#include "frontend_sass/sass_fixture.hpp"

namespace warpsim {
namespace {

using Builder = WorkloadBuilder;

template <class T>
std::vector<T> elements_of(const BufferView& buffer) {
  std::vector<T> elements(buffer.bytes.size() / sizeof(T));
  std::memcpy(elements.data(), buffer.bytes.data(), buffer.bytes.size());
  return elements;
}

WorkloadSource small_vector_add() {
  WorkloadSource workload = WorkloadSource::open("vector_add");
  workload.set_parameter("n", 1);
  workload.set_parameter("n", 1000);
  return workload;
}

/// y = 2x + y for four elements, with x copied from the host.
Builder saxpy_of(std::span<const float> x, std::int64_t threads = 32) {
  Builder builder("built");
  builder.add_parameter("n", 4)
      .add_buffer("host", {.type = "f32", .init = std::as_bytes(x), .location = Builder::Location::PinnedHost})
      .add_buffer("x", {.type = "f32", .count = "n"})
      .add_buffer("y", {.type = "f32", .count = "n", .init = "i", .expect = "2 * host[i] + i"})
      .add_kernel("saxpy", {.source = "traces/cuda_saxpy.sass"})
      .copy({.from = "host", .to = "x"})
      .launch({.kernel = "saxpy",
               .grid = {1},
               .block = {threads},
               .arguments = {Builder::Scalar{"i32", "n"}, Builder::Scalar{"f32", 2.0}, "x", "y"}});
  return builder;
}

}  // namespace

TEST_CASE("A session gives the command line's figures and reports") {
  Session session({.gpu = "a100"});
  session.set("sm.count", "8");
  const Run run = session.run(small_vector_add(), {.cold_caches = true});
  const auto command = [](const std::string& option) {
    return run_warpsim(
               {"run", "vector_add", "--gpu=a100", "--set=sm.count=8", "--param=n=1000", "--cold-caches", option})
        .out;
  };
  CHECK(run.report(ReportFormat::Text) == command("--threads=1"));
  CHECK(run.report(ReportFormat::Csv) == command("--csv=-"));
  const auto json = nlohmann::json::parse(command("--json=-"));
  CHECK(nlohmann::json::parse(run.report(ReportFormat::Json)) == json);
  CHECK(nlohmann::json::parse(session.config_json()) == json["config"]);
  CHECK(run.launches().at(0).cycles.count() == json["launches"][0]["cycles"]);
  CHECK(run.launches().at(0).grid[0] == 4);
  CHECK(std::get<double>(run.launch_figures(0).at("l2_hit_pct")) == json["launches"][0]["l2_hit_pct"]);
  CHECK(std::get<std::int64_t>(run.figures().at("parameters.n")) == 1000);
  CHECK_THAT(run.report(ReportFormat::Html), ContainsSubstring("vector_add on a100"));
}

TEST_CASE("A built workload has tensor maps and clusters") {
  const std::vector<float> ones(128, 1);
  Builder builder("rows");
  builder.add_buffer("in", {.type = "f32", .init = std::as_bytes(std::span(ones))})
      .add_buffer("sums", {.type = "f32", .count = 68})
      .add_buffer("totals", {.type = "u32", .count = 2})
      .add_buffer("tickets", {.type = "u32", .count = 384})
      .add_kernel("share_rows", {.source = "tests/data/sass/async_copies.sass"})
      .launch({.kernel = "share_rows",
               .grid = {6},
               .block = {64},
               .arguments = {Builder::TensorMap{.buffer = "in", .sizes = {60, 2}, .box = {64, 1}, .strides = {256}},
                             Builder::TensorMap{.buffer = "sums", .sizes = {64, 1}, .box = {64, 1}, .offset = 4},
                             "totals", "tickets"},
               .cluster = {3}});
  const Run run = Session({.gpu = "h100"}).run(builder.build(), {.kept_buffers = {"sums", "totals"}});
  std::vector<float> sums(68);
  std::fill_n(&sums[4], 60, 6);
  CHECK(elements_of<float>(run.buffer("sums")) == sums);
  CHECK(elements_of<unsigned>(run.buffer("totals")) == std::vector<unsigned>(2, 3 * 60));
}

TEST_CASE("A workload that is built in memory takes and gives arrays") {
  const std::vector<float> x{1, 10, 100, 1000};
  const Session session({.gpu = "a100"});
  WorkloadSource workload = saxpy_of(x).build();
  CHECK(workload.default_gpu() == "h100");
  const Run run = session.run(workload, {.kept_buffers = {"y"}});
  CHECK(run.buffer("y").type == "f32");
  CHECK(elements_of<float>(run.buffer("y")) == std::vector<float>{2, 21, 202, 2003});
  CHECK(run.expectations().at(0).met);
  CHECK(run.transfers().at(0).kind == "host_to_device");
  CHECK(run.transfers().at(0).bytes == Bytes(16));
  CHECK_THROWS_WITH(run.buffer("x"), ContainsSubstring("not kept"));

  workload.set_contents("y", std::as_bytes(std::span(x)));
  const Run again = session.run(workload, {.kept_buffers = {"y"}});
  CHECK(elements_of<float>(again.buffer("y")) == std::vector<float>{3, 30, 300, 3000});
  CHECK_FALSE(again.expectations().at(0).met);
}

TEST_CASE("A session's errors name their cause, and leave it as it was") {
  const std::vector<float> x(4);
  Session session({.gpu = "a100"});
  const std::string config = session.config_json();
  CHECK_THROWS_AS(Session({.gpu = "a1000x"}), InputError);
  CHECK_THROWS_WITH(session.set("sm.cuont", "8"), ContainsSubstring("sm.count"));
  CHECK(session.config_json() == config);

  CHECK_THROWS_WITH(session.run(saxpy_of(x, 0).build()), ContainsSubstring("built: steps[1].block"));
  CHECK_THROWS_WITH(saxpy_of(x).add_buffer("x", {"u8", 1}), ContainsSubstring("twice"));
  WorkloadSource workload = saxpy_of(x).build();
  CHECK_THROWS_WITH(session.run(workload, {.kept_buffers = {"hots"}}), ContainsSubstring("'host'"));
  CHECK_THROWS_WITH(session.run(workload, {.threads = 0}), ContainsSubstring("--threads"));
  CHECK_THROWS_WITH(session.run(workload, {.recording = WarpRecording{.sm = 108}}), ContainsSubstring("--sm"));
  CHECK_THROWS_WITH(session.run(workload, {.untimed = true, .sampling = Sampling::On}), ContainsSubstring("--untimed"));
  workload.set_contents("x", std::as_bytes(std::span(x).first(3)));
  CHECK_THROWS_WITH(session.run(workload), ContainsSubstring("16 bytes, but is given 12"));
  WorkloadSource misnamed = small_vector_add();
  misnamed.set_contents("z", {});
  CHECK_THROWS_WITH(session.run(misnamed), ContainsSubstring("no buffer 'z'"));
}

TEST_CASE("A callback stops a run") {
  const Run run = Session({.gpu = "textbook"})
                      .run(small_vector_add(), {.kept_buffers = {"c"}, .keep_going = [](const RunProgress& progress) {
                                                  return progress.kernel.empty();
                                                }});
  CHECK(run.stopped_by() == "interrupted");
  CHECK_THROWS_WITH(run.buffer("c"), ContainsSubstring("undone"));
}

TEST_CASE_METHOD(CompilingFixture, "A session compiles text, and runs whole programs", "[toolkit]") {
  const Session session({.gpu = "a100"});
  const std::string kernel = R"(#include <cstdio>
    __device__ __noinline__ int twice(int x) { return 2 * x; }
    __global__ void fill(int* out) { out[threadIdx.x] = twice(threadIdx.x); if (threadIdx.x == 1) printf("one"); })";
  Builder builder("text");
  builder.add_buffer("out", {"i32", 3})
      .add_kernel("fill", {Builder::SourceText{kernel}})
      .launch({"fill", {1}, {3}, {"out"}});
  std::string printed;
  const Run run =
      session.run(builder.build(), {.kept_buffers = {"out"}, .print = [&](std::string_view text) { printed += text; }});
  CHECK(elements_of<int>(run.buffer("out")) == std::vector{0, 2, 4});
  CHECK(printed == "one");

  const std::string program = folder.write("main.cu", kernel + R"(
    int main() { int* out; cudaMallocManaged(&out, 16); fill<<<1, 1>>>(out); fill<<<1, 4>>>(out); cudaDeviceSynchronize(); return out[3]; })");
  const ProgramRun ended = session.exec({.program = program,
                                         .compiler_flags = {"-rdc=true"},
                                         .is_timed = [](std::int64_t number, std::string_view) { return number == 1; },
                                         .output = folder / "output"});
  CHECK(folder.read("output") == "one");
  CHECK(ended.exit_status == 6);
  CHECK(ended.untimed_launches == 1);
  REQUIRE(ended.run.value().launches().size() == 1);
  CHECK(ended.run.value().launches()[0].block[0] == 4);
}

}  // namespace warpsim
