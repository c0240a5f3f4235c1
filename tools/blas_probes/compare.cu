// Times warpsim's matrix products beside cuBLAS's on a card, and checks their values against it. run.sh builds it.
// Usage: compare CUBIN_FOLDER best|all < SHAPES
// A line of SHAPES is "PRECISION LAYOUT M N K BATCHES", in BLAS's terms. With "all", each method near the best is
// timed.
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>

#include "blas/plan.hpp"

using namespace warpsim;
using namespace warpsim::blas;

#define CHECK(call)                                                              \
  if (const int error = int(call); error != 0) {                                 \
    std::fprintf(stderr, "line %d: %s gave error %d\n", __LINE__, #call, error); \
    std::exit(1);                                                                \
  }

constexpr std::size_t kBufferBytes = std::size_t{4} << 30;

template <class T>
__global__ void randomise(T* values, std::size_t count) {
  for (std::size_t i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256) {
    std::uint64_t bits = (reinterpret_cast<std::uint64_t>(values) + i) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
    values[i] = T(float(bits >> 40) / (1 << 23) - 1);
  }
}

template <class T>
__global__ void find_difference(const T* ours, const T* theirs, std::size_t count, float* largest) {
  float own = 0;
  for (std::size_t i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256) {
    const float difference = fabs(double(ours[i]) - double(theirs[i]));
    own = max(own, isnan(difference) ? INFINITY : difference);
  }
  atomicMax(reinterpret_cast<int*>(largest), __float_as_int(own));
}

template <class Use>
void with_type(Precision precision, const Use& use) {
  if (precision == Precision::F16) return use(__half());
  if (precision == Precision::Bf16) return use(__nv_bfloat16());
  precision == Precision::F64 ? use(0.0) : use(0.0f);
}

class Bench {
 public:
  explicit Bench(std::string folder) : folder_(std::move(folder)) {
    for (char** buffer : {&a_, &b_, &ours_, &theirs_, &workspace_}) CHECK(cudaMalloc(buffer, kBufferBytes));
    CHECK(cudaMalloc(&difference_, sizeof(float)));
    CHECK(cudaStreamCreate(&stream_));
    CHECK(cublasCreate(&cublas_));
    CHECK(cublasSetStream(cublas_, stream_));
    CHECK(cublasSetWorkspace(cublas_, workspace_, 32 << 20));  // as PyTorch does
  }

  void compare(Precision precision, const std::string& layout, int m, int n, int k, int batches, bool times_all) {
    const bool a_is_transposed = layout[0] == 't', b_is_transposed = layout[1] == 't';
    const int lda = a_is_transposed ? k : m, ldb = b_is_transposed ? n : k;
    const std::int64_t a_size = std::int64_t{m} * k, b_size = std::int64_t{n} * k, c_size = std::int64_t{m} * n;
    // A model's weights do not stay in the L2, so each turn takes another copy of A.
    const std::size_t a_bytes = (a_size * batches * kElementBytes[precision] + 511) / 512 * 512;
    const std::size_t copies = kBufferBytes / 2 / a_bytes;
    if (std::exchange(filled_with_, precision) != precision) {
      with_type(precision, [&]<class T>(T) {
        for (char* buffer : {a_, b_}) randomise<<<1024, 256, 0, stream_>>>((T*)buffer, kBufferBytes / sizeof(T));
      });
    }

    const auto theirs = [&](int turn) {
      static constexpr cudaDataType kTypes[]{CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, CUDA_R_64F};
      const cudaDataType type = kTypes[int(precision)];
      const double wide[]{1, 0};
      const float narrow[]{1, 0};
      const bool is_double = precision == Precision::F64;
      const void *one = is_double ? (const void*)wide : narrow, *zero = wide + 1;
      const auto compute = is_double                      ? CUBLAS_COMPUTE_64F
                           : precision == Precision::Tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                          : CUBLAS_COMPUTE_32F;
      CHECK(cublasGemmStridedBatchedEx(cublas_, cublasOperation_t(a_is_transposed), cublasOperation_t(b_is_transposed),
                                       m, n, k, one, a_ + turn % copies * a_bytes, type, lda, a_size, b_, type, ldb,
                                       b_size, zero, theirs_, type, m, c_size, batches, compute, CUBLAS_GEMM_DEFAULT));
    };
    const auto product_of = [&](int turn) {
      const auto address = [](char* pointer) { return reinterpret_cast<std::uint64_t>(pointer); };
      const int many = batches > 1;
      return normalised({{.x = {address(b_), b_is_transposed ? 1 : ldb, b_is_transposed ? ldb : 1, many * b_size},
                          .w = {address(a_ + turn % copies * a_bytes), a_is_transposed ? lda : 1,
                                a_is_transposed ? 1 : lda, many * a_size},
                          .out = {.d = {address(ours_), m, 1, many * c_size}},
                          .rows = n,
                          .columns = m,
                          .depth = k,
                          .batches = batches},
                         precision});
    };

    const Product product = product_of(0);
    const Method chosen = choose_method(product, kH100);
    const double best = estimate_cycles(product, chosen, kH100);
    const int turns = std::clamp(int(1e6 / best), 2, 40);
    const double their_time = microseconds(turns, theirs);
    theirs(0);
    for (const Method& method : times_all ? methods_for(product, kH100) : std::vector{chosen}) {
      if (estimate_cycles(product, method, kH100) > 2.5 * best) continue;
      const auto plan = [&](int turn) {
        return plan_product(product_of(turn), method, kH100, reinterpret_cast<std::uint64_t>(workspace_));
      };
      const auto ours = [&](int turn) {
        for (const KernelCall& call : plan(turn)) launch(call);
      };
      const double time = microseconds(turns, ours);
      CHECK(cudaMemsetAsync(ours_, 0xff, c_size * batches * kElementBytes[precision], stream_));
      ours(0);
      const std::vector<KernelCall> calls = plan(0);
      std::printf("%s,%s,%d,%d,%d,%d,%s,%d,%d,%d,%.2f,%.2f,%.1e\n", kPrecisionNames[precision].data(), layout.c_str(),
                  m, n, k, batches, calls[calls.size() - 1 - (method.slices > 1)].kernel.c_str(), method.slices,
                  method.lanes, method.cluster, time, their_time,
                  difference(precision, c_size * batches) / std::sqrt(k));
    }
  }

 private:
  static constexpr Machine kH100{132, true, 227 << 10, {{2048, 2048, 1024, 128, 128}}, 1693};

  void launch(const KernelCall& call) {
    CUmodule& module = modules_[call.source];
    if (module == nullptr) CHECK(cuModuleLoad(&module, (folder_ + '/' + std::string(call.source) + ".cubin").c_str()));
    CUfunction function;
    CHECK(cuModuleGetFunction(&function, module, call.kernel.c_str()));
    CHECK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, call.shared_bytes));
    CUtensorMap maps[3];
    for (std::size_t i = 0; i < call.maps.size(); ++i) {
      const TensorMap& map = call.maps[i];
      CHECK(cuTensorMapEncodeTiled(&maps[i], CUtensorMapDataType(map.type), map.rank, (void*)map.address,
                                   map.sizes.data(), map.strides.data(), map.box.data(), map.steps.data(),
                                   CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                   CUtensorMapL2promotion(map.promotion), CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    }
    const unsigned blocks = call.arguments.cluster;
    CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value = {.clusterDim = {blocks, 1, 1}}};
    const CUlaunchConfig shape{unsigned(call.blocks),
                               1,
                               1,
                               unsigned(call.threads),
                               1,
                               1,
                               unsigned(call.shared_bytes),
                               stream_,
                               &cluster,
                               blocks > 1};
    void* parameters[]{(void*)&call.arguments, maps, maps + 1, maps + 2};
    CHECK(cuLaunchKernelEx(&shape, function, parameters, nullptr));
  }

  /// For one turn of a graph of them, so that the host does not count; the median of three.
  double microseconds(int turns, const std::function<void(int)>& run) {
    run(0);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed));
    for (int turn = 1; turn <= turns; ++turn) run(turn);
    CHECK(cudaStreamEndCapture(stream_, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    cudaEvent_t start, end;
    for (cudaEvent_t* event : {&start, &end}) CHECK(cudaEventCreate(event));
    float times[3];
    for (float& time : times) {
      // Reading this much empties the L2, and leaves nothing to write back.
      find_difference<<<1024, 256, 0, stream_>>>((float*)(a_ + kBufferBytes * 3 / 4),
                                                 (float*)(b_ + kBufferBytes * 3 / 4), 16 << 20,
                                                 (float*)(workspace_ + kBufferBytes - 4));
      CHECK(cudaEventRecord(start, stream_));
      CHECK(cudaGraphLaunch(executable, stream_));
      CHECK(cudaEventRecord(end, stream_));
      CHECK(cudaEventSynchronize(end));
      CHECK(cudaEventElapsedTime(&time, start, end));
    }
    for (cudaEvent_t event : {start, end}) CHECK(cudaEventDestroy(event));
    CHECK(cudaGraphExecDestroy(executable));
    CHECK(cudaGraphDestroy(graph));
    std::ranges::sort(times);
    return 1000.0 * times[1] / turns;
  }

  float difference(Precision precision, std::size_t count) {
    CHECK(cudaMemsetAsync(difference_, 0, sizeof(float), stream_));
    with_type(precision, [&]<class T>(T) {
      find_difference<<<264, 256, 0, stream_>>>((T*)ours_, (T*)theirs_, count, difference_);
    });
    float largest;
    CHECK(cudaMemcpy(&largest, difference_, sizeof largest, cudaMemcpyDeviceToHost));
    return largest;
  }

  std::string folder_;
  std::map<std::string_view, CUmodule> modules_;
  char *a_, *b_, *ours_, *theirs_, *workspace_;
  float* difference_;
  Precision filled_with_ = Precision::Count;
  cudaStream_t stream_;
  cublasHandle_t cublas_;
};

int main(int, char** arguments) {
  Bench bench(arguments[1]);
  std::puts("precision,layout,m,n,k,batches,kernel,slices,lanes,cluster,warpsim_us,cublas_us,difference");
  std::string name, layout;
  for (int m, n, k, batches; std::cin >> name >> layout >> m >> n >> k >> batches;) {
    const auto precision = Precision(std::ranges::find(kPrecisionNames.items, name) - kPrecisionNames.items.begin());
    bench.compare(precision, layout, m, n, k, batches, arguments[2] == std::string("all"));
  }
}
