#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ostream>

#include "cli/command_output.hpp"
#include "cli/gpu_options.hpp"
#include "frontend/sass/census.hpp"
#include "frontend/sass/list_kernels.hpp"
#include "isa/architecture.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

std::vector<std::string> chosen_architectures(const Invocation& invocation) {
  std::vector<std::string> names = invocation.arguments.values("arch");
  std::vector<std::string> gpus = invocation.arguments.values("gpu");
  if (names.empty() && gpus.empty()) gpus = {"h100"};
  for (const std::string& gpu : gpus) names.push_back(load_gpu(invocation, {gpu}).architecture);
  for (std::string& name : names) name = find_architecture(name).name;
  return names;
}

std::vector<sass::ListedModule> list_for_each_architecture(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  CompiledKernelSource source{.path = arguments.value("SOURCE"), .flags = arguments.values("flag")};
  for (const std::string& definition : arguments.values("define")) source.flags.push_back("-D" + definition);
  source.warn = [&](std::string_view text) { invocation.log.note(text); };

  std::vector<sass::ListedModule> modules;
  for (const std::string& architecture : chosen_architectures(invocation)) {
    source.architecture = architecture;
    sass::ListedModule module = sass::list_kernels(source, arguments.values("entry"));
    invocation.files.note_inputs(module.data.input_files);
    if (module.architecture != architecture && (arguments.has("gpu") || arguments.has("arch"))) {
      invocation.log.warning(fmt::format("{} has no code for {}; listing that for {}", source.path.string(),
                                         architecture, module.architecture));
    }
    if (std::ranges::count(modules, module.architecture, &sass::ListedModule::architecture) == 0) {
      modules.push_back(std::move(module));
    }
  }
  return modules;
}

std::string census_table(const sass::Census& census) {
  std::string table = "form\tinstructions\trefused\treason\n";
  for (const auto& [form, count] : census) {
    table += fmt::format("{}\t{}\t{}\t{}\n", form, count.instructions, count.refused, count.reason);
  }
  return table;
}

ExitStatus compile_to_listing(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  invocation.files.note_inputs({arguments.value("SOURCE")});
  claim_option_files(invocation, {"output", "census"});
  const std::vector<sass::ListedModule> modules = list_for_each_architecture(invocation);
  sass::Census census;
  for (const sass::ListedModule& module : modules) sass::count_forms(module, census);
  for (const auto& [form, count] : census) {
    if (count.refused > 0) invocation.log.warning(fmt::format("{} will not run: {}", count.place, count.reason));
  }
  if (arguments.has("output")) {
    write_option_file(invocation, "output", write_listing(modules));
  } else if (!arguments.has("census")) {
    invocation.console.out << write_listing(modules);
  }
  write_option_file(invocation, "census", census_table(census));
  return ExitStatus::Done;
}

}  // namespace

Command compile_command() {
  return {.name = "compile",
          .summary = "save a CUDA kernel as a listing that runs with no toolkit",
          .description =
              "Compiles and disassembles kernels with NVIDIA's tools, and writes their machine code, data and "
              "source lines as text. A workload or `warpsim run` takes that .sass file in place of the source. "
              "Instructions that warpsim cannot execute are named in warnings.",
          .operands = {{"SOURCE", "a .cu, .ptx, .cubin or .sass file"}},
          .groups = {{"What to compile",
                      {{"entry", "NAME", "a kernel, by its plain C++ name or its symbol (default: all)", true},
                       {"gpu", "NAME|FILE", "build for this GPU; repeat for several (default: h100)", true},
                       {"arch", "ARCH", "build for sm_80, sm_86, sm_89 or sm_90a; repeat for several", true},
                       {"define", "NAME[=VALUE]", "define a macro", true, 'D'},
                       {"flag", "FLAG", "pass this to the compiler, as in --flag=--use_fast_math", true}}},
                     {"Output",
                      {{"output", "FILE", "write the listing here (default: standard output)", false, 'o'},
                       {"census", "FILE",
                        "write how often each instruction form occurs and whether it runs, as tab-separated text; the "
                        "listing is then written only with --output"}}}},
          .examples = {"warpsim compile saxpy.cu -o saxpy.sass",
                       "warpsim compile gemm.cu --entry 'gemm<float, 16>' --gpu a100 --gpu h100 -o gemm.sass",
                       "warpsim compile library.cubin --census -"},
          .run = compile_to_listing};
}

}  // namespace warpsim
