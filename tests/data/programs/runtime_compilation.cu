// Compiles a kernel with NVRTC for the card that it finds, and runs the PTX and the cubin. Linked with -lnvrtc.
#include <nvrtc.h>

#include <string>

#include "check_driver.cuh"

const char kSource[] = R"(
__constant__ int weight = 2;
namespace counts { __device__ int launches; }
template <int kPower>
__global__ void sum_powers(int* sum) {
  int term = weight;
  for (int i = 0; i < kPower; ++i) term *= threadIdx.x;
  atomicAdd(sum, term);
  if (threadIdx.x == 0) printf("  launch %d, compiled for %d\n", ++counts::launches, __CUDA_ARCH__);
})";
const char kKernel[] = "sum_powers<2>", kVariable[] = "&counts::launches";

void check(nvrtcResult result, const char* call, int line) {
  if (result == NVRTC_SUCCESS) return;
  printf("line %d: %s: %s\n", line, call, nvrtcGetErrorString(result));
  exit(9);
}

void compile_and_run(const std::string& target) {
  printf("%s\n", target.c_str());
  nvrtcProgram program;
  CHECK(nvrtcCreateProgram(&program, kSource, "sum_powers.cu", 0, nullptr, nullptr));
  CHECK(nvrtcAddNameExpression(program, kKernel));
  CHECK(nvrtcAddNameExpression(program, kVariable));
  const std::string option = "--gpu-architecture=" + target;
  const char* const options[] = {option.c_str()};
  CHECK(nvrtcCompileProgram(program, 1, options));
  const bool is_cubin = target[0] == 's';
  size_t bytes;
  CHECK((is_cubin ? nvrtcGetCUBINSize : nvrtcGetPTXSize)(program, &bytes));
  std::string image(bytes, '\0');
  CHECK((is_cubin ? nvrtcGetCUBIN : nvrtcGetPTX)(program, image.data()));

  CUmodule module = nullptr;
  SHOW(cuModuleLoadData(&module, image.data()));
  if (module == nullptr) return;
  image.assign(bytes, '\0');  // the driver has taken what it needs
  const char* name;
  CUfunction function;
  CUdeviceptr sum, launches;
  CHECK(nvrtcGetLoweredName(program, kKernel, &name));
  CHECK(cuModuleGetFunction(&function, module, name));
  CHECK(nvrtcGetLoweredName(program, kVariable, &name));
  CHECK(cuModuleGetGlobal(&launches, nullptr, module, name));
  CHECK(nvrtcDestroyProgram(&program));
  CHECK(cuMemAlloc(&sum, 4));
  CHECK(cuMemsetD32(sum, 0, 1));
  void* arguments[] = {&sum};
  for (const unsigned threads : {10, 64})
    CHECK(cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(cuCtxSynchronize());
  VALUE(read_int(sum));
  VALUE(read_int(launches));
  CHECK(cuModuleUnload(module));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  enter_primary_context();
  int major, minor;
  CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
  CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
  const std::string own = std::to_string(major * 10 + minor);
  compile_and_run("sm_" + own);
  compile_and_run("compute_" + own);
  compile_and_run("compute_75");
  compile_and_run("sm_75");
}
