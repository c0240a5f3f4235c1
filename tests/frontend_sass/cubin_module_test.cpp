#include "frontend/sass/cubin_module.hpp"

#include "exec/executor.hpp"
#include "frontend/sass/compiler.hpp"
#include "frontend_sass/sass_fixture.hpp"
#include "isa/assembler.hpp"
#include "support/input_file.hpp"

namespace warpsim::sass {
namespace {

/// A module on one GPU.
struct ModuleOnGpu {
  explicit ModuleOnGpu(const std::shared_ptr<const Module>& data) : module(data, memory) {}

  void run(const std::shared_ptr<const Program>& program) {
    KernelLaunch launch;
    launch.program = module.bind(program);
    run_untimed(*prepare_launch(module, launch));
  }

  [[nodiscard]] int value() const {
    int word = 0;
    memory.read(module.address_of("value"), std::as_writable_bytes(std::span(&word, 1)));
    return word;
  }

  DeviceMemory memory{mebibytes(64)};
  LoadedModule module;
};

std::shared_ptr<const Program> decoded(const CubinModule& code, const std::string& symbol) {
  return std::make_shared<Program>(code.decode(symbol));
}

constexpr std::string_view kPtxHeader = ".version 7.0\n.target sm_75\n.address_size 64\n";

}  // namespace

TEST_CASE_METHOD(CompilingFixture, "a module is described without NVIDIA's tools, and leaves nothing in the cache") {
  const ScopedVariable path("PATH", folder / "nowhere");
  const CubinModule code(read_binary_file("tests/data/sass/features.sm_90a.cubin", mebibytes(1)), "sm_90a");
  CHECK(code.kernels().size() == 7);
  CHECK(code.has_kernel("_Z6reportPi"));
  CHECK_FALSE(code.has_kernel("report"));
  CHECK(code.ptx_version() == 90);
  const Program header = code.header("_ZN6shapes7reverseIfLi64EEEvPT_cd");
  CHECK(header.instructions.empty());
  CHECK(header.static_shared == Bytes(256));
  CHECK(header.architecture == "sm_90a");
  CHECK(code.data()->constants.at(0).name == "coefficients");
  CHECK_FALSE(std::filesystem::exists(folder / "cache"));
}

TEST_CASE_METHOD(CompilingFixture, "kernels that are decoded apart share variables and pointers", "[toolkit]") {
  const std::string architecture = GENERATE("sm_80", "sm_90a");
  const std::string flag = GENERATE("-O3", "-G", "-rdc=true");
  CAPTURE(architecture, flag);
  std::string cubin = cubin_of({"tests/data/sass/function_pointers.cu", "", architecture, {flag}}).bytes;
  if (flag == "-rdc=true") cubin = link_device_code({cubin}, architecture);
  const CubinModule code(cubin, architecture);

  ModuleOnGpu first(code.data());
  ModuleOnGpu second(code.data());
  const auto call_directly = decoded(code, "call_directly");
  first.run(decoded(code, "choose"));
  first.run(decoded(code, "apply"));
  first.run(call_directly);
  second.run(call_directly);
  CHECK(first.value() == (6 + 100 + 12) * 3 * 2);
  CHECK(second.value() == 2);
  CHECK(first.module.bind(call_directly) == 2);
}

TEST_CASE_METHOD(CompilingFixture, "PTX may hold only variables, which another unit uses", "[toolkit]") {
  const std::string variables = std::string(kPtxHeader) + ".visible .global .u32 value = 7;\n";
  const CubinModule alone(variables + '\0', "sm_86");
  CHECK(alone.kernels().empty());
  CHECK(alone.ptx_version() == 75);
  ModuleOnGpu gpu(alone.data());
  CHECK(gpu.value() == 7);
  gpu.module.free_memory();
  CHECK(gpu.memory.free_bytes() == mebibytes(64));

  const std::string user =
      std::string(kPtxHeader) +
      ".extern .global .u32 value;\n.visible .entry add() { red.global.add.u32 [value], 5; ret; }\n";
  const CubinModule linked(link_device_code({variables, user}, "sm_86"), "sm_86");
  ModuleOnGpu other(linked.data());
  other.run(decoded(linked, "add"));
  CHECK(other.value() == 12);
  CHECK_THROWS_WITH(link_device_code({user}, "sm_86"), ContainsSubstring("value"));
}

TEST_CASE("a kernel that cannot run does not keep its module's others from running") {
  ModuleOnGpu gpu(std::make_shared<Module>(Module{.programs = {},
                                                  .constant_banks = {},
                                                  .globals = {{"value", Bytes(4)}},
                                                  .constants = {},
                                                  .relocations = {{.symbol = "cudaLaunchDevice"}}}));
  const auto kernel = [](const std::string& text) { return std::make_shared<Program>(assemble(text + "\nEXIT", "k")); };
  CHECK_THROWS_WITH(gpu.run(kernel("LDG.E.SOON R4, [R2.64]")), ContainsSubstring(".SOON"));
  CHECK_THROWS_WITH(gpu.run(kernel("CALL.ABS.NOINC R2")), ContainsSubstring("cudaLaunchDevice"));
  gpu.run(kernel("MOV R2, 32@lo(value)\nMOV R3, 32@hi(value)\nMOV R0, 0x9\nSTG.E [R2.64], R0"));
  CHECK(gpu.value() == 9);
}

}  // namespace warpsim::sass
