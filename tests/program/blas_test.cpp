#include "program/exec_fixture.hpp"

namespace warpsim {
namespace {

struct BlasProgram : ExecFixture {
  [[nodiscard]] ProcessOutcome outcome_of(const std::string& body) {
    const std::string head = "#include <cublasLt.h>\n#include <cublas_v2.h>\n#include <cstdio>\nint main() {";
    return warpsim({"exec", "-q", "--compiler-flag=-lcublas", "--compiler-flag=-lcublasLt",
                    folder.write("blas.cu", head + body + "}")});
  }
};

TEST_CASE_METHOD(BlasProgram, "One row has one bias, also where its depth is split", "[toolkit]") {
  const ProcessOutcome outcome = outcome_of(R"(
  const int depth = 65536;
  const float one = 1, zero = 0, biases[]{5, 6, 7, 8, 9, 10, 11, 12};
  float *zeros, *d, *bias, got[8];
  cudaMalloc(&zeros, 32 * depth), cudaMemset(zeros, 0, 32 * depth), cudaMalloc(&d, 32), cudaMalloc(&bias, 32);
  cudaMemcpy(bias, biases, 32, cudaMemcpyDefault);
  cublasLtHandle_t lt;
  cublasLtMatmulDesc_t matmul;
  cublasLtMatrixLayout_t layouts[3];
  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
  const cublasLtOrder_t order = CUBLASLT_ORDER_ROW;
  cublasLtCreate(&lt), cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue);
  cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias);
  const int sizes[][2]{{1, depth}, {depth, 8}, {1, 8}};
  for (int i = 0; i < 3; ++i) {
    cublasLtMatrixLayoutCreate(&layouts[i], CUDA_R_32F, sizes[i][0], sizes[i][1], sizes[i][1]);
    cublasLtMatrixLayoutSetAttribute(layouts[i], CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);
  }
  cublasLtMatmul(lt, matmul, &one, zeros, layouts[0], zeros, layouts[1], &zero, d, layouts[2], d, layouts[2], 0, 0, 0, 0);
  cudaMemcpy(got, d, 32, cudaMemcpyDefault);
  for (float value : got) printf("%g", value);)");
  CHECK(outcome.out == "55555555");
}

TEST_CASE_METHOD(BlasProgram, "A routine that warpsim's cuBLAS lacks is refused by name", "[toolkit]") {
  const ProcessOutcome outcome = outcome_of(R"(
  cublasHandle_t handle;
  float norm;
  cublasCreate(&handle);
  cublasSnrm2(handle, 1, nullptr, 1, &norm);)");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.error, ContainsSubstring("cublasSnrm2"));
}

}  // namespace
}  // namespace warpsim
