// The stand-in for libcublas and libcublasLt. Handles and descriptors lie in the program's memory, where warpsim reads
// and writes them.
#include <array>
#include <cstdlib>

#include "guest/entry.hpp"

namespace warpsim::guest {
namespace {

struct Status {  // cublasStatus_t
  int code;
  int cuda_error;  ///< that warpsim answers for it
  const char* name;
  const char* text;
};

constexpr int kAllocationFailed = 3;
constexpr int kInvalidValue = 7;
constexpr int kExecutionFailed = 13;
constexpr auto kStatuses = std::to_array<Status>({
    {0, 0, "CUBLAS_STATUS_SUCCESS", "success"},
    {1, 3, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
    {kAllocationFailed, 2, "CUBLAS_STATUS_ALLOC_FAILED", "memory could not be allocated"},
    {kInvalidValue, 1, "CUBLAS_STATUS_INVALID_VALUE", "a parameter has an invalid value"},
    {8, -1, "CUBLAS_STATUS_ARCH_MISMATCH", "the GPU lacks a feature"},
    {11, -1, "CUBLAS_STATUS_MAPPING_ERROR", "the GPU's memory could not be reached"},
    {kExecutionFailed, -1, "CUBLAS_STATUS_EXECUTION_FAILED", "a kernel failed to run"},
    {14, -1, "CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"},
    {15, 801, "CUBLAS_STATUS_NOT_SUPPORTED", "the operation is not supported"},
});

constexpr int kRelease = WARPSIM_RELEASE;
constexpr std::array<int, 3> kVersionParts{kRelease, kRelease == 12 ? 9 : 1, 0};
constexpr int kVersion = kVersionParts[0] * 10000 + kVersionParts[1] * 100;

int forward(const char* name, const Words& arguments) {
  const int error = warpsim_call(Api::Blas, name, arguments);
  for (const Status& status : kStatuses) {
    if (status.cuda_error == error) return status.code;
  }
  return kExecutionFailed;
}

const char* text_of(int code, const char* Status::* which) {
  for (const Status& status : kStatuses) {
    if (status.code == code) return status.*which;
  }
  return "<unknown>";
}

/// `initialise` is the call that fills it, and takes its size and then the other arguments.
int create(void** result, const char* initialise, Word a = 0, Word b = 0, Word c = 0, Word d = 0) {
  if (result == nullptr) return kInvalidValue;
  void* const object = std::calloc(1, kBlasObjectBytes);
  if (object == nullptr) return kAllocationFailed;
  const int status = forward(initialise, {word_of(object), kBlasObjectBytes, a, b, c, d});
  if (status != 0) std::free(object);
  *result = status == 0 ? object : nullptr;
  return status;
}

int destroy(void* object) {
  std::free(object);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): cuBLAS's names
extern "C" {

// Some take more arguments than any of CUDA's own calls.
#undef FORWARD
#define FORWARD(name)                                                                                              \
  int name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, Word m, \
           Word n, Word o, Word p, Word q, Word r, Word s, Word t, Word u, Word v, Word w) {                       \
    return forward(#name, {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w});                  \
  }
#include "guest/blas_calls.inc"
// It is private, and only ever refused. Without the name cuSOLVER would fail to load, before it could be refused
// itself.
FORWARD(cublasSetEnvironmentMode)

int cublasCreate_v2(void** handle) { return create(handle, "cublasCreate_v2"); }
int cublasLtCreate(void** handle) { return create(handle, "cublasCreate_v2"); }
int cublasLtMatmulDescCreate(void** result, Word compute, Word scale) {
  return create(result, "cublasLtMatmulDescInit_internal", compute, scale);
}
int cublasLtMatrixLayoutCreate(void** result, Word type, Word rows, Word columns, Word pitch) {
  return create(result, "cublasLtMatrixLayoutInit_internal", type, rows, columns, pitch);
}
int cublasLtMatmulPreferenceCreate(void** result) { return create(result, "cublasLtMatmulPreferenceInit_internal"); }

int cublasDestroy_v2(void* handle) { return destroy(handle); }
int cublasLtDestroy(void* handle) { return destroy(handle); }
int cublasLtMatmulDescDestroy(void* descriptor) { return destroy(descriptor); }
int cublasLtMatrixLayoutDestroy(void* layout) { return destroy(layout); }
int cublasLtMatmulPreferenceDestroy(void* preference) { return destroy(preference); }

const char* cublasGetStatusName(int code) { return text_of(code, &Status::name); }
const char* cublasLtGetStatusName(int code) { return text_of(code, &Status::name); }
const char* cublasGetStatusString(int code) { return text_of(code, &Status::text); }
const char* cublasLtGetStatusString(int code) { return text_of(code, &Status::text); }

int cublasGetProperty(unsigned part, int* value) {
  if (part >= kVersionParts.size() || value == nullptr) return kInvalidValue;
  *value = kVersionParts[part];
  return 0;
}
int cublasLtGetProperty(unsigned part, int* value) { return cublasGetProperty(part, value); }
int cublasGetVersion_v2(void* /*handle*/, int* version) {
  if (version == nullptr) return kInvalidValue;
  *version = kVersion;
  return 0;
}
Word cublasLtGetVersion() { return kVersion; }
Word cublasGetCudartVersion() { return kRelease == 12 ? 12090 : 13000; }
Word cublasLtGetCudartVersion() { return cublasGetCudartVersion(); }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace warpsim::guest
