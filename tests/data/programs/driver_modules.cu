// Loads code with the driver API, as PTX, a cubin and a fat binary, in modules and in libraries, and launches it.
#include <elf.h>

#include <cstring>
#include <fstream>
#include <iterator>
#include <string>

#include "check_driver.cuh"

#define PTX_HEADER ".version 8.0\n.target sm_80\n.address_size 64\n"

// scale(out, factor) stores base * factor + offset.
const char kScale[] = PTX_HEADER R"(
.visible .global .align 4 .u32 base = 7;
.visible .const .align 4 .u32 offset[2] = {100, 0};
.visible .entry scale(.param .u64 out, .param .u32 factor) .maxntid 128, 1, 1 {
  .reg .b32 a, b, c;
  .reg .b64 p;
  ld.param.u64 p, [out];
  ld.param.u32 a, [factor];
  ld.global.u32 b, [base];
  ld.const.u32 c, [offset];
  mad.lo.u32 a, a, b, c;
  st.global.u32 [p], a;
})";

const char kCaller[] = PTX_HEADER R"(
.extern .func (.param .b32 result) twice(.param .b32 x);
.visible .entry caller(.param .u64 out, .param .u32 x) {
  .reg .b32 a;
  .reg .b64 p;
  .param .b32 argument;
  .param .b32 result;
  ld.param.u64 p, [out];
  ld.param.u32 a, [x];
  st.param.b32 [argument], a;
  call.uni (result), twice, (argument);
  ld.param.b32 a, [result];
  st.global.u32 [p], a;
})";

const char kCallee[] = PTX_HEADER R"(
.visible .func (.param .b32 result) twice(.param .b32 x) {
  .reg .b32 a;
  ld.param.b32 a, [x];
  add.u32 a, a, a;
  st.param.b32 [result], a;
  ret;
})";

extern "C" __global__ void negate(int* out, int x) { *out = -x; }

CUmodule module, second;
CUfunction function, missing;
CUdeviceptr out, global;
size_t bytes, offset;
int number;
void* arguments[] = {&out, &number};

CUresult launch(unsigned threads, unsigned shared_bytes, void** parameters, void** extra = nullptr) {
  return cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, shared_bytes, nullptr, parameters, extra);
}

int run(int argument) {
  number = argument;
  CHECK(launch(1, 0, arguments));
  return read_int(out);
}

int attribute(CUfunction_attribute which) {
  CHECK(cuFuncGetAttribute(&number, which, function));
  return number;
}

void from_ptx() {
  SHOW(cuModuleLoadData(&module, kScale));
  SHOW(cuModuleGetFunction(&function, module, "scale"));
  SHOW(cuModuleGetFunction(&missing, module, "absent"));
  VALUE(run(2));
  SHOW(cuModuleGetGlobal(&global, &bytes, module, "absent"));
  SHOW(cuModuleGetGlobal(&global, nullptr, module, "base"), cuMemsetD32(global, 8, 1));
  SHOW(cuModuleGetGlobal(&global, &bytes, module, "offset"), cuMemsetD32(global, 200, 1));
  VALUE(bytes);
  VALUE(run(2));
  VALUE(attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
  VALUE(attribute(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES));
  VALUE(attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION));
  VALUE(attribute(CU_FUNC_ATTRIBUTE_BINARY_VERSION));
  VALUE(attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
  VALUE(cuFuncGetParamInfo(function, 1, &offset, &bytes), offset);
  SHOW(cuFuncGetParamInfo(function, 2, &offset, &bytes));
  VALUE(cuFuncGetModule(&second, function), second == module);
  unsigned count;
  VALUE(cuModuleGetFunctionCount(&count, module), count);
  VALUE(cuModuleEnumerateFunctions(&missing, 1, module), missing == function);
  int blocks;
  VALUE(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, 128, 32768), blocks);
  SHOW(cuOccupancyMaxPotentialBlockSize(&blocks, &number, function, nullptr, 0, 0));
  printf("  %d blocks of %d\n", blocks, number);
}

void launches() {
  struct {
    CUdeviceptr out;
    int factor;
  } packed{out, 3};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  SHOW(bytes = 12, launch(1, 0, nullptr, extra));
  VALUE(read_int(out));
  SHOW(bytes = 16, launch(1, 0, nullptr, extra));
  SHOW(bytes = 12, launch(1, 0, arguments, extra));
  SHOW(launch(1, 0, nullptr));
  SHOW(launch(0, 0, arguments));
  SHOW(launch(129, 0, arguments));
  SHOW(launch(1, 65536, arguments));
  SHOW(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 65536),
       launch(1, 65536, arguments));
  SHOW(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS, 32));
  SHOW(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuLaunchCooperativeKernel(function, 2, 1, 1, 32, 1, 1, 0, nullptr, arguments));
  CUlaunchConfig config{2, 1, 1, 1, 1, 1, 0, CU_STREAM_PER_THREAD, nullptr, 0};
  SHOW(number = 4, cuLaunchKernelEx(&config, function, arguments, nullptr));
  VALUE(read_int(out));

  CUgraph graph;
  CUgraphNode node;
  CUgraphExec executable;
  const CUDA_KERNEL_NODE_PARAMS parameters{function, 1, 1, 1, 1, 1, 1, 0, arguments};
  CHECK(cuGraphCreate(&graph, 0));
  SHOW(number = 5, cuGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  SHOW(cuGraphInstantiate(&executable, graph, 0), cuGraphLaunch(executable, nullptr));
  VALUE(read_int(out));
}

void load_badly() {
  char log[1024] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_MAX_REGISTERS};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log), reinterpret_cast<void*>(32)};
  // Each module has its own variables.
  SHOW(cuModuleLoadDataEx(&second, kScale, 3, options, values), cuModuleGetFunction(&function, second, "scale"));
  VALUE(run(2));
  SHOW(cuModuleUnload(second));
  values[1] = reinterpret_cast<void*>(sizeof log);
  SHOW(cuModuleLoadDataEx(&second, PTX_HEADER ".entry k() { nonsense; }", 2, options, values));
  VALUE(strstr(log, "nonsense") != nullptr);
  SHOW(cuModuleLoadData(&second, "this is no kind of code"));
  SHOW(cuModuleLoadData(&second, ".version 99.0\n.target sm_80\n.address_size 64\n"));
  SHOW(cuModuleLoadData(&second, ".version 8.7\n.target sm_100\n.address_size 64\n.entry k() { ret; }"));
  SHOW(cuModuleLoadData(&second, kCaller));
  SHOW(cuModuleLoadData(&second, nullptr));
  SHOW(cuModuleLoad(&second, "/no/such/file.cubin"));
  SHOW(cuModuleUnload(nullptr));
}

void from_linked_cubin() {
  CUlinkState state;
  void* cubin;
  const auto add = [&](std::string ptx) {
    return cuLinkAddData(state, CU_JIT_INPUT_PTX, ptx.data(), ptx.size() + 1, "part", 0, nullptr, nullptr);
  };
  SHOW(cuLinkCreate(0, nullptr, nullptr, &state));
  SHOW(add(kCaller));
  SHOW(add(kCallee));
  SHOW(cuLinkComplete(state, &cubin, &bytes));
  VALUE(memcmp(cubin, ELFMAG, SELFMAG));
  SHOW(cuModuleLoadData(&second, cubin));
  SHOW(cuLinkDestroy(state));
  SHOW(cuModuleGetFunction(&function, second, "caller"));
  VALUE(run(21));
}

// The fat binaries that nvcc put in this program, end to end.
std::string own_device_code() {
  std::ifstream file("/proc/self/exe", std::ios::binary);
  const std::string program(std::istreambuf_iterator<char>(file), {});
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(program.data());
  const auto* sections = reinterpret_cast<const Elf64_Shdr*>(&program[header->e_shoff]);
  const char* names = &program[sections[header->e_shstrndx].sh_offset];
  while (strcmp(names + sections->sh_name, ".nv_fatbin") != 0) ++sections;
  return program.substr(sections->sh_offset, sections->sh_size);
}

void from_fat_binary() {
  const std::string code = own_device_code();
  function = nullptr;
  for (size_t at = 0; at != std::string::npos && function == nullptr; at = code.find(code.substr(0, 4), at + 4)) {
    CHECK(cuModuleLoadFatBinary(&second, &code[at]));
    cuModuleGetFunction(&function, second, "negate");
  }
  VALUE(run(6));
}

void from_library() {
  CUlibrary library;
  CUkernel kernel;
  const char* name;
  SHOW(cuLibraryLoadData(&library, kScale, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cuLibraryGetKernel(&kernel, library, "absent"));
  SHOW(cuLibraryGetKernel(&kernel, library, "scale"));
  VALUE(cuKernelGetName(&name, kernel), strcmp(name, "scale"));
  VALUE(cuKernelGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel, 0), number);
  VALUE(function = reinterpret_cast<CUfunction>(kernel), run(1));
  SHOW(cuLibraryGetGlobal(&global, &bytes, library, "base"), cuMemsetD32(global, 9, 1));
  SHOW(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 70000, kernel, 0));
  SHOW(cuKernelGetFunction(&function, kernel));
  VALUE(attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
  VALUE(run(1));
  VALUE(cuLibraryGetModule(&second, library), cuModuleGetFunction(&missing, second, "scale"), missing == function);
  SHOW(number = 2, cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, arguments, 0, nullptr));
  VALUE(read_int(out));
  SHOW(cuLibraryUnload(library));
  SHOW(cudaLibraryLoadData(&library, kScale, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cudaLibraryGetKernel(&kernel, library, "scale"));
  VALUE(function = reinterpret_cast<CUfunction>(kernel), run(3));
  SHOW(cudaGetKernel(&kernel, negate));
  VALUE(function = reinterpret_cast<CUfunction>(kernel), run(3));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  enter_primary_context();
  CHECK(cuMemAlloc(&out, 4));
  from_ptx();
  launches();
  load_badly();
  from_linked_cubin();
  from_fat_binary();
  from_library();
}
