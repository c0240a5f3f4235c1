#include <fmt/format.h>

#include "program/exec_fixture.hpp"
#include "support/input_file.hpp"

namespace warpsim {
namespace {

struct SavedHopper : ExecFixture {
  /// Saves a program, and runs what was saved.
  [[nodiscard]] nlohmann::json replay(Words words) const {
    words.insert(words.begin(), {"exec", "--untimed", "--save-workload", "saved"});
    REQUIRE(warpsim(words).status == 0);
    return report_of({"run", "saved/workload.json", "--dump-buffers", "out"});
  }

  /// As the programs print it.
  [[nodiscard]] std::string digest_of(const std::string& buffer, std::size_t bytes) const {
    const std::string file = folder.read("out/" + buffer + ".npy");
    std::uint32_t hash = 2166136261U;
    for (const unsigned char byte : file.substr(file.size() - bytes)) hash = (hash ^ byte) * 16777619U;
    return fmt::format("{:08x}", hash);
  }
};

TEST_CASE_METHOD(SavedHopper, "A saved tensor map gives what the program's gave on an H100", "[toolkit]") {
  for (const std::string name : {"load_1d", "load_5d", "load_steps", "load_interleave_32", "load_type_11", "nan_fill_9",
                                 "im2col_strided", "im2col_5d", "store_swizzle_128", "reduce_2_6"}) {
    CHECK(replay({program("tensor_copies.cu"), name})["launches"].size() == 1);
    const bool writes = name.starts_with("store") || name.starts_with("reduce");
    const std::string digest = writes ? digest_of("device_0", 32768) : digest_of("device_1", 8196);
    CHECK_THAT(read_text_file(program("h100/tensor_copies.txt"), mebibytes(1)),
               ContainsSubstring(fmt::format("{}: cudaSuccess {}\n", name, digest)));
  }
}

TEST_CASE_METHOD(SavedHopper, "So do saved clusters", "[toolkit]") {
  // The recorded program, cut short after the launch that has a tensor map too.
  std::string source = read_text_file(program("clusters.cu"), mebibytes(1));
  const std::string last = "launch_clusters(send, 8, 64, 4, 0, map, in, out)";
  source.replace(source.find("RUN(" + last), std::string::npos, "return " + last + ";}");
  const nlohmann::json launches =
      replay({folder.write("cut.cu", source), "--compiler-flag=-I" + program("")})["launches"];
  CHECK(launches.size() == 11);
  CHECK_THAT(read_text_file(program("h100/clusters.txt"), mebibytes(1)),
             ContainsSubstring(fmt::format("{}: cudaSuccess\n  {}\n", last, digest_of("device_1", 65536))));
}

TEST_CASE_METHOD(SavedHopper, "A tensor map in GPU memory is not saved with a stale address", "[toolkit]") {
  CHECK_THAT(refusal_of({"exec", program("tensor_maps.cu"), "--save-workload", "saved"}),
             ContainsSubstring("the program stores a tensor map in GPU memory"));
}

}  // namespace
}  // namespace warpsim
