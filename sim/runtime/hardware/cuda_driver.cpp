#include "runtime/hardware/cuda_driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontend/sass/toolchain.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::cuda {
namespace {

constexpr std::string_view kWithoutGpu = "'warpsim run' and 'warpsim validate RECORDING' need no GPU";
/// An illegal address, a time-out, an assertion, a stack error, an illegal instruction, a misaligned address, a wrong
/// address space, a wrong PC, and any other exception.
constexpr std::array<Status, 9> kKernelFaults{700, 702, 710, 714, 715, 716, 717, 718, 719};

SharedLibrary open_driver() {
  std::string name = sass::environment_variable("WARPSIM_CUDA_DRIVER");
  if (name.empty()) name = "libcuda.so.1";
  if (const auto library = SharedLibrary::open(name)) return *library;
  throw InputError(fmt::format("this machine has no NVIDIA driver: {} cannot be loaded. {}", name, kWithoutGpu));
}

}  // namespace

Driver::Driver() : library_(open_driver()) {
  try {
    initialise_(0);
  } catch (const InputError& error) {
    throw InputError(fmt::format("this machine has no usable NVIDIA GPU ({}). {}", error.what(), kWithoutGpu));
  }
}

std::string Driver::version() const {
  int number = 0;
  cuda_version_(&number);
  const std::string cuda = fmt::format("CUDA {}.{}", number / 1000, number % 1000 / 10);
  // Only the name of its file tells the driver's own version.
  constexpr std::string_view kStem = "libcuda.so.";
  const std::string file = library_.path().filename();
  return file.starts_with(kStem) && file != "libcuda.so.1" ? fmt::format("{} ({})", file.substr(kStem.size()), cuda)
                                                           : cuda;
}

void Driver::check(Status status, const char* function) const {
  if (status == 0) return;
  const char* cause = nullptr;
  if (error_string_.unchecked(status, &cause) != 0) cause = "unknown error";
  if (std::ranges::find(kKernelFaults, status) != kKernelFaults.end()) {
    throw ProgramFault(fmt::format("a kernel faulted on the card: {}; 'warpsim run' can say where", cause));
  }
  throw InputError(fmt::format("{}: {}", function, cause));
}

}  // namespace warpsim::cuda
