#include "cuda/calls.hpp"

#include "cuda/cublas/products.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "warpsim/errors.hpp"

namespace warpsim::cuda {
namespace {

std::string_view advice_for(std::string_view call) {
  constexpr std::string_view kTextures = "docs/textures.md says what there is of arrays, textures and surfaces";
  constexpr std::string_view kSharing = "Processes cannot share a simulated GPU; use threads";
  constexpr auto kAdvice = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"cublas", "warpsim's cuBLAS has the real products and sums that docs/blas.md lists; do the rest on the CPU"},
       {"Graphics", "There is no graphics interoperation; build the program without its display"},
       {"TexRef", "Use a texture object"},
       {"SurfRef", "Use a surface object"},
       {"Array", kTextures},
       {"Ipc", kSharing},
       {"Shareable", kSharing},
       {"Conditional", "Graphs cannot branch or loop; decide on the host"}});
  for (const auto& [word, advice] : kAdvice) {
    if (call.find(word) != std::string_view::npos) return advice;
  }
  return "docs/programs.md says what is";
}

/// NVIDIA's own libraries reach the driver through tables that it does not document.
void refuse_export_table(Call& call, Address caller_path) {
  constexpr std::string_view kOpenKernels =
      "Replace its calls with kernels whose source you have, or replay an Accel-Sim trace of them with 'warpsim run'";
  struct ClosedLibrary {
    std::string_view prefix;
    std::string_view name;
    std::string_view advice = kOpenKernels;
    std::string_view in_pytorch{};
  };
  constexpr auto kClosedLibraries = std::to_array<ClosedLibrary>({
      {"libcublas", "NVIDIA's own cuBLAS", "Load it by its name alone, and warpsim can stand in for it"},
      {"libcudnn", "cuDNN", kOpenKernels, "set torch.backends.cudnn.enabled = False, and ask for no cuDNN attention"},
      {"libcufft", "cuFFT", kOpenKernels, "give torch.fft a tensor on the CPU"},
      {"libcurand", "cuRAND's host API", "Its device API, curand_kernel.h, works"},
      {"libcusolver", "cuSOLVER", kOpenKernels, "give torch.linalg a tensor on the CPU"},
      {"libcusparse", "cuSPARSE", kOpenKernels, "use dense tensors, or keep the sparse ones on the CPU"},
      {"libnpp", "NPP"},
      {"libnvjpeg", "nvJPEG", "Decode on the CPU"},
      {"libnccl", "NCCL", "Use peer copies; or a workload file can describe an all-reduce"},
      {"libcupti", "CUPTI", "Run it with no profiler; warpsim's report has the times", "leave out torch.profiler"},
  });
  const std::string path = caller_path == 0 ? "" : call.driver.host.read_text(caller_path);
  const std::string file = std::filesystem::path(path).filename();
  // These only want to share the driver's cache of compiled code.
  require(!file.starts_with("libnvrtc") && !file.starts_with("libnvJitLink"), Error::NotSupported);
  for (const auto& [prefix, name, advice, in_pytorch] : kClosedLibraries) {
    if (!file.starts_with(prefix)) continue;
    const bool is_of_python = path.find("-packages/") != std::string::npos && !in_pytorch.empty();
    throw InputError(fmt::format("the program uses {}, which needs NVIDIA's driver and so cannot be simulated. {}.",
                                 name, is_of_python ? fmt::format("In PyTorch, {}", in_pytorch) : std::string(advice)));
  }
  if (const std::size_t packages = path.rfind("-packages/");
      packages != std::string::npos && !file.starts_with("libcudart.")) {
    const std::string package = std::next(std::filesystem::path(path.substr(packages)).begin())->string();
    const std::string user = package.starts_with("cupy") ? "CuPy"
                             : package == "cuda"         ? "CuPy, or something else that calls cuda.bindings.runtime"
                                                         : fmt::format("{} of the Python package {}", file, package);
    throw InputError(fmt::format(
        "the program uses {}, which has NVIDIA's static runtime built in, and so cannot be simulated. PyTorch, Triton, "
        "numba-cuda and cuda.bindings.driver work.",
        user));
  }
  if (file.starts_with("libcudart.")) {
    throw InputError(fmt::format(
        "the program loads NVIDIA's runtime as {}; load it by its name alone, and warpsim can stand in for it", path));
  }
  throw InputError(fmt::format(
      "{} calls cuGetExportTable, which is private to NVIDIA. The static CUDA runtime does that, and is nvcc's "
      "default; "
      "rebuild with 'nvcc -cudart shared'. For a Makefile project: NVCC_APPEND_FLAGS='-cudart shared' make -B "
      "(in CMake: -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared)",
      file.empty() ? "the program" : "'" + file + "'"));
}

}  // namespace

CallTable::CallTable() {
  for (const auto add_some :
       {add_array_calls, cublas::add_blas_calls, cublas::add_lt_calls, add_capture_calls, add_code_calls,
        add_context_calls, add_copy_calls, add_device_calls, add_function_calls, add_graph_calls, add_launch_calls,
        add_managed_calls, add_memory_calls, add_node_calls, add_pool_calls, add_stream_calls, add_tensor_map_calls,
        add_texture_calls, add_virtual_memory_calls}) {
    add_some(*this);
  }
  add_host_only({"cuGetExportTable"}, refuse_export_table);
}

void CallTable::add_entry(Names names, const Entry& entry) {
  constexpr std::string_view kBoth = "cu*";
  for (const std::string_view name : names) {
    if (!name.starts_with(kBoth)) {
      entries_[std::string(name)] = entry;
      continue;
    }
    for (const char* prefix : {"cuda", "cu"}) entries_[fmt::format("{}{}", prefix, name.substr(kBoth.size()))] = entry;
  }
}

void CallTable::run(driver::Driver& driver, driver::HostThread& thread, Api api, std::string_view name,
                    const guest::Words& words) const {
  const bool is_per_thread = name.ends_with("_ptsz") || name.ends_with("_ptds");
  if (is_per_thread) name = name.substr(0, name.rfind('_'));
  auto found = api == Api::Runtime12 ? entries_.find(fmt::format("{}@12", name)) : entries_.end();
  if (found == entries_.end()) found = entries_.find(name);
  if (found == entries_.end()) {
    throw InputError(fmt::format("the program calls {}, which is not supported. {}.", name, advice_for(name)));
  }
  Call call{{driver, thread, is_per_thread, api != Api::Driver}, api};
  driver.is_initialized = driver.is_initialized || call.is_runtime();
  require(driver.is_initialized || name == "cuInit" || name == "cuGetExportTable", Error::NotInitialized);
  require(driver.fault == Error::None || !found->second.needs_gpu, driver.fault);
  found->second.run(call, words);
}

void refuse(std::string_view does, std::string_view advice) {
  throw InputError(fmt::format("the program {}, which is not modelled{}{}", does, advice.empty() ? "" : "; ", advice));
}

Processor processor_at(const Call& call, Location location) {
  require(location.type != Location::Type::None && location.type <= Location::Type::HostNumaCurrent);
  if (location.type != Location::Type::Device) return std::nullopt;
  require_gpu(call.driver, location.id);
  return location.id;
}

int gpu_at(const Call& call, Location location, std::string_view what) {
  const Processor processor = processor_at(call, location);
  if (!processor) refuse(fmt::format("puts {} on the host", what), "use cudaHostAlloc");
  return *processor;
}

}  // namespace warpsim::cuda
