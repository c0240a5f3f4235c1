// cuBLAS and cuBLASLt, against sums on the host. The values are small integers, so that every order of summing is
// exact.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <unistd.h>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

static std::mt19937 generator(1);
static cublasHandle_t handle;

static int pick(std::initializer_list<int> values) { return values.begin()[generator() % values.size()]; }

/// Column-major, in batches, with a gap after each column that must stay as it is.
template <class T>
struct Matrices {
  Matrices(int rows, int columns, int batches = 1, int gap = 0, int offset = 0)
      : ld(std::max(rows, 1) + gap), stride(ld * columns), offset(offset), host(offset + stride * batches + 1) {
    for (double& value : host) value = int(generator() % 3) - 1;
    cudaMalloc(&memory, host.size() * sizeof(T));
    upload();
  }
  ~Matrices() { cudaFree(memory), cudaFree(list); }

  void upload() {
    const std::vector<T> typed(host.begin(), host.end());
    cublasSetVector(typed.size(), sizeof(T), typed.data(), 1, memory, 1);
  }
  double& at(int row, int column, int batch = 0) { return host[offset + batch * stride + column * ld + row]; }
  T* device() const { return memory + offset; }
  T** pointers(int batches) {
    std::vector<T*> each;
    for (int batch = 0; batch < batches; ++batch) each.push_back(device() + batch * stride);
    cudaMalloc(&list, batches * sizeof(T*));
    cudaMemcpy(list, each.data(), batches * sizeof(T*), cudaMemcpyHostToDevice);
    return list;
  }
  int wrong(double tolerance = 0) const {
    std::vector<T> got(host.size());
    cublasGetVector(got.size(), sizeof(T), memory, 1, got.data(), 1);
    int count = 0;
    for (size_t i = 0; i < got.size(); ++i) count += !(std::abs(double(got[i]) - double(T(host[i]))) <= tolerance);
    return count;
  }

  int ld, stride, offset;
  std::vector<double> host;
  T* memory = nullptr;
  T** list = nullptr;
};

struct Shape {
  int m, n, k, batches = 1, gap = 0, offset = 0;
};

template <class In, class Out>
void multiply_on_host(Shape s, bool ta, bool tb, double alpha, Matrices<In>& a, Matrices<In>& b, double beta,
                      Matrices<Out>& c) {
  for (int batch = 0; batch < s.batches; ++batch) {
    for (int j = 0; j < s.n; ++j) {
      for (int i = 0; i < s.m; ++i) {
        double sum = 0;
        for (int l = 0; l < s.k; ++l)
          sum += (ta ? a.at(l, i, batch) : a.at(i, l, batch)) * (tb ? b.at(j, l, batch) : b.at(l, j, batch));
        c.at(i, j, batch) = alpha * sum + (beta == 0 ? 0 : beta * c.at(i, j, batch));
      }
    }
  }
}

template <class In, class Out, class Scale>
void check_products(const char* name, cudaDataType in, cudaDataType out, cublasComputeType_t compute) {
  const Shape shapes[]{
      {136, 72, 88},     {64, 24, 1536}, {40, 16, 24, 3, 8}, {37, 21, 45, 2, 1}, {48, 32, 32, 1, 0, 1}, {264, 1, 200},
      {1, 75, 33, 2, 2}, {16, 1, 6000},  {24, 8, 0},         {8, 8, 1},          {16, 16, 16, 2, 0, 0}, {0, 4, 4}};
  int wrong = 0, failed = 0;
  for (const Shape& s : shapes) {
    for (int layout = 0; layout < 4; ++layout) {
      const bool ta = layout & 1, tb = layout & 2;
      Matrices<In> a(ta ? s.k : s.m, ta ? s.m : s.k, s.batches, s.gap, s.offset);
      Matrices<In> b(tb ? s.n : s.k, tb ? s.k : s.n, s.batches, s.gap, s.offset);
      Matrices<Out> c(s.m, s.n, s.batches, s.gap, s.offset);
      const Scale alpha = pick({1, -1}), beta = pick({0, 0, 2});
      if (beta == 0 && s.m > 0) c.at(0, 0) = NAN, c.upload();
      const auto opa = cublasOperation_t(ta), opb = cublasOperation_t(tb);
      failed += s.batches == 2
                    ? cublasGemmBatchedEx(handle, opa, opb, s.m, s.n, s.k, &alpha, (void**)a.pointers(2), in, a.ld,
                                          (void**)b.pointers(2), in, b.ld, &beta, (void**)c.pointers(2), out, c.ld, 2,
                                          compute, CUBLAS_GEMM_DEFAULT)
                    : cublasGemmStridedBatchedEx(handle, opa, opb, s.m, s.n, s.k, &alpha, a.device(), in, a.ld,
                                                 a.stride, b.device(), in, b.ld, b.stride, &beta, c.device(), out, c.ld,
                                                 c.stride, s.batches, compute, CUBLAS_GEMM_DEFAULT);
      multiply_on_host(s, ta, tb, alpha, a, b, beta, c);
      if (const int count = c.wrong()) ++wrong, printf("%dx%dx%d, layout %d: %d wrong\n", s.m, s.n, s.k, layout, count);
    }
  }
  printf("%s: %d failed, %d wrong\n", name, failed, wrong);
}

template <class T>
void check_epilogue(const char* name, cudaDataType type, cublasLtEpilogue_t epilogue, Shape s,
                    bool is_row_major = false) {
  Matrices<T> a(s.k, s.m), b(s.k, s.n), c(s.m, s.n), d(s.m, s.n), bias(s.m, 1);
  cublasLtHandle_t lt;
  cublasLtMatmulDesc_t matmul;
  cublasLtMatrixLayout_t layouts[3];
  cublasLtMatmulPreference_t preference;
  cublasLtCreate(&lt);
  cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  // Row by row, the same bytes are the transposes, whose product has its operands the other way round.
  const cublasOperation_t transpose = CUBLAS_OP_T;
  const cublasLtOrder_t order = is_row_major ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL;
  const T* const bias_address = is_row_major ? nullptr : bias.device();
  cublasLtMatmulDescSetAttribute(matmul, is_row_major ? CUBLASLT_MATMUL_DESC_TRANSB : CUBLASLT_MATMUL_DESC_TRANSA,
                                 &transpose, sizeof transpose);
  cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue);
  cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias_address, sizeof bias_address);
  const auto lay_out = [&](cublasLtMatrixLayout_t& layout, int length, int lines) {
    cublasLtMatrixLayoutCreate(&layout, type, is_row_major ? lines : length, is_row_major ? length : lines, length);
    cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);
  };
  lay_out(layouts[is_row_major], s.k, s.m);
  lay_out(layouts[!is_row_major], s.k, s.n);
  lay_out(layouts[2], s.m, s.n);
  cublasLtMatmulPreferenceCreate(&preference);
  cublasLtMatmulHeuristicResult_t found;
  int count = 0;
  cublasLtMatmulAlgoGetHeuristic(lt, matmul, layouts[0], layouts[1], layouts[2], layouts[2], preference, 1, &found,
                                 &count);
  const float alpha = 0.5f, beta = epilogue == CUBLASLT_EPILOGUE_BIAS ? 0 : 1;
  const int status = cublasLtMatmul(lt, matmul, &alpha, (is_row_major ? b : a).device(), layouts[0],
                                    (is_row_major ? a : b).device(), layouts[1], &beta, c.device(), layouts[2],
                                    d.device(), layouts[2], &found.algo, nullptr, 0, nullptr);
  const int c_changed = c.wrong();
  multiply_on_host(s, true, false, alpha, a, b, beta, c);
  for (int i = 0; i < s.m * s.n; ++i) {
    const double x = c.host[i] + (epilogue & CUBLASLT_EPILOGUE_BIAS ? bias.host[i % s.m] : 0);
    d.host[i] = epilogue & CUBLASLT_EPILOGUE_RELU ? std::max(x, 0.0)
                : epilogue & CUBLASLT_EPILOGUE_GELU
                    ? x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)))
                    : x;
  }
  cublasLtEpilogue_t kept;
  size_t size;
  cublasLtMatmulDescGetAttribute(matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, &kept, sizeof kept, &size);
  printf("%s: %d algorithm, status %d, %d wrong, epilogue %d in %zu bytes\n", name, count, status,
         c_changed + d.wrong(epilogue & CUBLASLT_EPILOGUE_GELU ? 2e-3 : 0), kept, size);
  cublasLtMatmulPreferenceDestroy(preference);
  for (cublasLtMatrixLayout_t layout : layouts) cublasLtMatrixLayoutDestroy(layout);
  cublasLtMatmulDescDestroy(matmul);
  cublasLtDestroy(lt);
}

void check_vectors() {
  const float two = 2, minus = -1;
  Matrices<float> a(50, 30, 1, 3), x(150, 1), y(150, 1), z(150, 1), turned(30, 50), scalars(3, 1);
  cublasSgemv(handle, CUBLAS_OP_N, 50, 30, &two, a.device(), a.ld, x.device(), -2, &minus, y.device(), 3);
  for (int i = 0; i < 50; ++i) {
    y.host[3 * i] *= -1;
    for (int j = 0; j < 30; ++j) y.host[3 * i] += 2 * a.at(i, j) * x.host[2 * (29 - j)];
  }
  printf("gemv: %d wrong\n", y.wrong());
  cublasSger(handle, 50, 30, &two, x.device(), 3, y.device(), 1, a.device(), a.ld);
  for (int i = 0; i < 1500; ++i) a.at(i % 50, i / 50) += 2 * x.host[i % 50 * 3] * y.host[i / 50];
  printf("ger: %d wrong\n", a.wrong());
  cublasSgeam(handle, CUBLAS_OP_T, CUBLAS_OP_N, 30, 50, &two, a.device(), a.ld, &minus, turned.device(), 30,
              turned.device(), 30);
  for (int i = 0; i < 1500; ++i) turned.host[i] = 2 * a.at(i / 30, i % 30) - turned.host[i];
  printf("geam: %d wrong\n", turned.wrong());
  cublasSaxpy(handle, 148, &two, x.device(), 1, y.device(), 1);
  cublasSscal(handle, 75, &minus, y.device(), 2);
  cublasScopy_64(handle, 150, y.device(), -1, z.device(), 1);
  for (int i = 0; i < 150; ++i)
    z.host[149 - i] = y.host[i] = (y.host[i] + (i < 148 ? 2 * x.host[i] : 0)) * (i % 2 ? 1 : -1);
  printf("axpy, scal and copy: %d wrong\n", y.wrong() + z.wrong());

  float dot = NAN;
  double expected = 0;
  cublasSdot(handle, 75, x.device(), 2, y.device(), 1, &dot);
  for (int i = 0; i < 75; ++i) expected += x.host[2 * i] * y.host[i];
  printf("dot: %g for %g\n", dot, expected);

  // The scale stays on the GPU, and a graph repeats both calls.
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  cublasSetStream(handle, stream);
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cublasSdot(handle, 75, x.device(), 2, y.device(), 1, scalars.device());
  cublasSaxpy(handle, 150, scalars.device(), x.device(), 1, z.device(), 1);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int turn = 0; turn < 2; ++turn) cudaGraphLaunch(executable, stream);
  for (int i = 0; i < 150; ++i) z.host[i] += 2 * expected * x.host[i];
  printf("graph: %d wrong\n", z.wrong());
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
  cublasSetStream(handle, nullptr);
}

/// What becomes of a NaN with a payload, and of -0.
void check_special_values() {
  Matrices<float> scales(2, 1), x(8, 8), y(8, 8);
  const float zero_and_one[]{0, 1};
  cublasSetVector_64(2, 4, zero_and_one, 1, scales.device(), 1);
  const auto show = [&](const char* what, auto call) {
    unsigned bits[64];
    for (int i = 0; i < 64; ++i) bits[i] = i % 2 ? 0x80000000 : 0xfffffffe, y.host[i] = 2;
    cublasSetVector(64, 4, bits, 1, x.device(), 1);
    y.upload();
    cublasGetVector(2, 4, call(), 1, bits, 1);
    printf("%s: %08x %08x\n", what, bits[0], bits[1]);
  };
  float *a = x.device(), *c = y.device();
  show("copy", [&] { return cublasScopy(handle, 64, a, 1, c, 1), c; });
  show("strided copy", [&] { return cublasScopy(handle, 16, a, 3, c, 1), c; });
  for (const cublasPointerMode_t mode : {CUBLAS_POINTER_MODE_DEVICE, CUBLAS_POINTER_MODE_HOST}) {
    const float* const zero = mode == CUBLAS_POINTER_MODE_HOST ? zero_and_one : scales.device();
    cublasSetPointerMode(handle, mode);
    show("0 in axpy", [&] { return cublasSaxpy(handle, 64, zero, a, 1, c, 1), c; });
    show("0 in scal", [&] { return cublasSscal(handle, 64, zero, a, 1), a; });
    show("0 in gemm",
         [&] { return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, zero, a, 8, a, 8, zero + 1, c, 8), c; });
  }
}

/// 1 + 2^-12 fits fp32 but not tf32.
void check_math_modes() {
  Matrices<float> a(256, 256), b(256, 256), c(256, 256);
  std::fill(a.host.begin(), a.host.end(), 1 + 1.0 / 4096), a.upload();
  std::fill(b.host.begin(), b.host.end(), 1), b.upload();
  for (const cublasMath_t mode : {CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_DEFAULT_MATH}) {
    const float one = 1, zero = 0;
    float corner;
    cublasSetMathMode(handle, mode);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 256, 256, 256, &one, a.device(), 256, b.device(), 256, &zero,
                c.device(), 256);
    cublasGetMatrix(1, 1, sizeof corner, c.device(), 256, &corner, 1);
    printf("math mode %d: %.4f\n", mode, corner);
  }
}

void check_errors() {
  Matrices<float> a(8, 8);
  float* p = a.device();
  const float one = 1;
  // NVIDIA's library prints messages of its own.
  fflush(stdout);
  FILE* const out = fdopen(dup(1), "w");
  if (freopen("/dev/null", "w", stdout) == nullptr) return;
  const auto show = [out](const char* what, cublasStatus_t status) {
    fprintf(out, "%s: %s\n", what, cublasGetStatusName(status));
  };
  show("no handle", cublasSgemm(nullptr, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one, p, 8, p, 8, &one, p, 8));
  show("negative size", cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, -1, 8, 8, &one, p, 8, p, 8, &one, p, 8));
  show("short pitch", cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one, p, 7, p, 8, &one, p, 8));
  show("mixed types", cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one, p, CUDA_R_16F, 8, p, CUDA_R_32F, 8,
                                   &one, p, CUDA_R_32F, 8, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

int main() {
  cublasCreate(&handle);
  check_products<float, float, float>("fp32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  check_products<float, float, float>("tf32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  check_products<double, double, double>("fp64", CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F);
  check_products<__half, __half, float>("fp16", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F);
  check_products<__half, float, float>("fp16 into fp32", CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  check_products<__nv_bfloat16, __nv_bfloat16, float>("bf16", CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
  check_epilogue<__half>("fp16 bias", CUDA_R_16F, CUBLASLT_EPILOGUE_BIAS, {200, 150, 64});
  check_epilogue<__nv_bfloat16>("bf16 bias, one column", CUDA_R_16BF, CUBLASLT_EPILOGUE_BIAS, {200, 1, 64});
  check_epilogue<float>("bias, one row", CUDA_R_32F, CUBLASLT_EPILOGUE_BIAS, {1, 40, 64});
  check_epilogue<__half>("fp16 bias and ReLU", CUDA_R_16F, CUBLASLT_EPILOGUE_RELU_BIAS, {32, 24, 2048});
  check_epilogue<float>("bias and GELU", CUDA_R_32F, CUBLASLT_EPILOGUE_GELU_BIAS, {36, 20, 16});
  check_epilogue<float>("row-major", CUDA_R_32F, CUBLASLT_EPILOGUE_DEFAULT, {36, 20, 16}, true);
  check_vectors();
  check_special_values();
  check_math_modes();
  check_errors();
  cublasDestroy(handle);
}
