#include <cstring>

#include "common/catch.hpp"
#include "workload/workload_text.hpp"

namespace warpsim {
namespace {

/// Two GPUs, a buffer in every kind of memory, and a kernel, with these steps.
std::string with_steps(const std::string& steps) {
  return R"({"gpus": 2, "parameters": {"n": 100, "scale": 0.5},
    "buffers": {
      "x": {"type": "f32", "count": "n"}, "y": {"type": "f32", "count": "n"}, "bytes": {"type": "u8", "count": 4},
      "far": {"type": "f32", "count": "n", "gpu": 1}, "each": {"type": "f32", "count": "n", "gpu": "all"},
      "host": {"type": "f32", "count": "n", "location": "host"}, "file": {"type": "f32", "count": "n", "location": "disk"}},
    "kernels": {"fill": {"parameters": ["int n", "float* x", "float scale"], "body": ["x[threadIdx.x] = n * scale"]}},
    "steps": [)" +
         steps + "]}";
}

std::string launch_with(const std::string& keys) {
  return R"({"launch": "fill", "grid": 1, "block": 32, )" + keys + "}";
}

template <class Value>
Value parameter_of(const Launch& launch, std::size_t index) {
  Value value{};
  std::memcpy(&value, &launch.parameters.at(launch.kernel->program()->parameters.at(index).offset), sizeof value);
  return value;
}

TEST_CASE("arguments are given with types, without them, or by name") {
  const std::string keys =
      GENERATE(R"("args": [{"i32": "n"}, "x", {"f32": 0.5}])", R"("args": ["2 * 50", "x", "scale"])",
               R"("args": [{"bytes": "64000000"}, {"struct": ["x"]}, 0.5])",
               R"("args": [{"struct": [{"u8": 100}, {"i16": 0}]}, "x", 0.5])", R"("stream": "any")");
  CAPTURE(keys);
  const auto launch = std::get<Launch>(steps_of(workload_of(with_steps(launch_with(keys)))).at(0).action);
  CHECK(parameter_of<std::int32_t>(launch, 0) == 100);
  CHECK(parameter_of<float>(launch, 2) == 0.5F);
  REQUIRE(launch.pointers.size() == 1);
  CHECK(launch.pointers[0].parameter_offset == launch.kernel->program()->parameters[1].offset);
  CHECK(launch.pointers[0].target.buffer == 0);
}

TEST_CASE("a launch runs where its buffer is") {
  const Step step =
      steps_of(workload_of(with_steps(launch_with(R"("args": [1, {"buffer": "far", "offset": "n / 4"}, 1])")))).at(0);
  CHECK(step.stream.gpu == 1);
  CHECK(std::get<Launch>(step.action).pointers.at(0).target.offset.count() == 100);
}

TEST_CASE("repeats unroll in order, and conditions skip steps") {
  std::vector<std::string> streams;
  for (const Step& step : steps_of(workload_of(with_steps(R"(
      {"repeat": 2, "steps": [
        {"repeat": 3, "index": "j", "steps": [
          {"repeat": "j", "index": "k", "steps": [{"memset": "x", "stream": "{{{j}.{k}}}", "if": "j + k != 2"}]}]}]},
      {"repeat": 0, "steps": [{"memset": "unknown"}]})")))) {
    streams.push_back(step.stream.name);
  }
  CHECK(streams == std::vector<std::string>{"{1.0}", "{2.1}", "{1.0}", "{2.1}"});
  CHECK(workload_of(with_steps(R"({"repeat": 300, "steps": [{"repeat": 7, "index": "k", "steps": [)" +
                               launch_with(R"("if": "k % 2")") + "]}]}"))
            .launch_count() == 900);
}

TEST_CASE("a bad step is refused with its place and cause") {
  const auto [step, message] = GENERATE(table<std::string, std::string>({
      {R"({"lanuch": "fill"})", "unknown step 'lanuch'; did you mean 'launch'?"},
      {"{}", "a step needs one of the keys"},
      {R"({"launch": "fil", "grid": 1, "block": 1})", "did you mean 'fill'?"},
      {launch_with(R"("stram": 1)"), "did you mean 'stream'?"},
      {R"({"launch": "fill", "grid": 1, "block": [32, 32, 2]})", "has 2,048 threads"},
      {R"({"launch": "fill", "grid": [1, 65536], "block": 1})", "a grid of 1x65536x1 is too large"},
      {R"({"launch": "fill", "grid": [1, 1, 1, 1], "block": 1})", "one to three sizes"},
      {R"({"launch": "fill", "grid": "n / 101", "block": 1})", "steps[0].grid"},
      {R"({"launch": "fill", "grid": "1O8", "block": 1})", "1O8"},
      {R"j({"launch": "fill", "grid": "1 / (n - 100)", "block": 1})j", "division by zero"},
      {R"({"launch": "fill", "grid": "n * 9223372036854775807", "block": 1})", "overflow"},
      {R"({"launch": "fill", "grid": 100000, "block": 32, "cooperative": true})", "must all be resident"},
      {launch_with(R"("shared_bytes": 200000)"), "shared memory"},
      {launch_with(R"("args": [1])"), "takes 3 arguments (n, x, scale), but got 1"},
      {launch_with(R"("args": [1, "bytes", 1])"), "takes a buffer of f32, but this is a buffer of u8"},
      {launch_with(R"("args": ["y", "x", 1])"), "takes a scalar of i32"},
      {launch_with(R"("args": [2147483648, "x", 1])"), "i32 cannot hold 2147483648"},
      {launch_with(R"("args": [1.5, "x", 1])"), "i32 cannot hold 1.5"},
      {launch_with(R"("args": [{"bytes": "123"}, "x", 1])"), "two hexadecimal digits"},
      {launch_with(R"("args": [{"bytes": "12"}, "x", 1])"), "takes 4 bytes"},
      {launch_with(R"("args": [1, "host", 1])"), "'host' is not on a GPU"},
      {launch_with(R"("args": [1, "far", 1], "gpu": 0)"), "'far' is on GPU 1"},
      {R"({"memset": "each", "gpu": 2})", "there is no GPU 2"},
      {R"({"memset": "bytes", "value": 256})", "u8 cannot hold 256"},
      {R"({"copy": "hots", "to": "x"})", "did you mean 'host'?"},
      {R"({"copy": "host", "to": "x", "to_offset": 1})", "100 elements from offset 1 pass the end of 'x'"},
      {R"({"copy": "x", "to": "x", "to_offset": 9, "count": 10})", "overlap"},
      {R"({"copy": "bytes", "to": "x"})", "does not convert"},
      {R"({"copy": "file", "to": "x"})", "read into a host buffer"},
      {R"({"copy": "host", "to": "file"})", "writing to the disk"},
      {R"({"all_reduce": "x"})", R"("gpu": "all")"},
      {R"({"symbol": "c", "kernel": "fill"})", "a synthetic kernel has no"},
      {R"({"wait": "done"}, {"record": "done"})", "no earlier step records 'done'"},
      {R"({"record": "e{n"})", "a { has no }"},
      {R"({"repeat": 2, "index": "n", "steps": [{}]})", "already names a parameter"},
      {R"({"repeat": 9, "index": "k", "steps": [{"memset": "bytes", "offset": "k"}]})", "(when k = 5)"},
      {R"({"repeat": 10001, "steps": [{"repeat": 1000, "steps": [{"memset": "x"}]}]})", "over 10,000,000 steps"},
      {R"({"repeat": 10000000, "index": "k", "steps": [{"memset": "x"}]})", "over 10,000,000 steps"},
  }));
  CAPTURE(step);
  const std::string refusal = refusal_of(with_steps(step));
  CHECK(refusal.starts_with("test.json:7:"));
  CHECK_THAT(refusal, ContainsSubstring(message));
}

}  // namespace
}  // namespace warpsim
