// cuBLAS: handles, copies, and the real routines that are products or sums.
#include <fmt/format.h>

#include <algorithm>

#include "cuda/cublas/products.hpp"
#include "driver/memory_operations.hpp"
#include "driver/stream_operations.hpp"

namespace warpsim::cuda::cublas {
namespace {

using blas::Product;
using BlasPointer = Pointer<BlasHandle>;

enum class Batching : std::uint8_t { None, Strided, Indirect };

/// As one row. BLAS walks it backwards for a negative increment.
blas::Matrix as_vector(Address address, std::int64_t step, int length, int element_bytes) {
  return {address - std::min<std::int64_t>(step, 0) * std::max(length - 1, 0) * element_bytes, 0, step};
}

/// Takes a call's parameters in turn, since a routine's forms differ only in which they have.
class Parameters {
 public:
  /// `has_wide_sizes` is for the forms whose names end in _64.
  Parameters(Call& call, const guest::Words& words, bool has_wide_sizes)
      : call_(call), words_(words), has_wide_sizes_(has_wide_sizes), handle_(read_handle({call.driver.host, word()})) {}

  std::uint64_t word() { return words_.at(next_++); }
  std::int64_t integer() { return has_wide_sizes_ ? static_cast<std::int64_t>(word()) : static_cast<int>(word()); }
  int size() { return checked_size(integer()); }
  /// Of vectors, for which a length below 0 is no error.
  int length() { return checked_size(std::max<std::int64_t>(integer(), 0)); }
  bool transposes() {
    const auto operation = static_cast<unsigned>(word());
    require(operation <= static_cast<unsigned>(Operation::ConjugateTranspose));
    return operation != 0;
  }
  DataType type(DataType of_all) { return of_all == DataType::OwnOfEach ? static_cast<DataType>(word()) : of_all; }

  /// A column-major matrix with so many rows. Where its columns `are_rows`, they are those of the result.
  blas::Matrix matrix(Address address, int rows, bool are_rows, Batching batching) {
    const std::int64_t pitch = integer();
    require(pitch >= std::max(rows, 1));
    return batched(as_matrix(address, pitch, are_rows), batching);
  }
  blas::Matrix vector(int length, int element_bytes, Batching batching = Batching::None) {
    const Address address = word();
    const std::int64_t step = integer();
    if (step < 0 && batching == Batching::Indirect) refuse("gives a batch of vectors a negative increment");
    return batched(as_vector(address, step, length, element_bytes), batching);
  }
  [[nodiscard]] blas::Scalar scalar(Address address, DataType type) const {
    return read_scalar(call_, address, handle_.pointer_mode != 0, type);
  }

  [[nodiscard]] Call& call() const { return call_; }
  [[nodiscard]] const BlasHandle& handle() const { return handle_; }

  /// What a routine computes in where it is not told, or is told only "fp32".
  [[nodiscard]] ComputeType compute_type_of(DataType type) const {
    constexpr std::uint32_t kModeBits = 15;
    constexpr std::uint32_t kTensorOp = 1;
    constexpr std::uint32_t kTf32 = 3;
    if (type == DataType::F64) return ComputeType::F64;
    const std::uint32_t mode = handle_.math_mode & kModeBits;
    return mode == kTf32 || mode == kTensorOp ? ComputeType::F32FastTf32 : ComputeType::F32;
  }

 private:
  blas::Matrix batched(blas::Matrix matrix, Batching batching) {
    if (batching == Batching::Strided) matrix.batch_pitch = static_cast<std::int64_t>(word());
    matrix.is_indirect = batching == Batching::Indirect;
    return matrix;
  }

  Call& call_;
  const guest::Words& words_;
  std::size_t next_ = 0;
  bool has_wide_sizes_;
  BlasHandle handle_;
};

struct Form {
  DataType type = DataType::OwnOfEach;
  Batching batching = Batching::None;
  bool names_compute_type = false;
  std::optional<DataType> output{};  ///< if it is another
};

Product product_of(DataType type, DataType output) {
  Product product;
  set_types(product, type, type, output, type == DataType::F64 ? ComputeType::F64 : ComputeType::F32);
  return product;
}

void gemm(Parameters& given, const Form& form) {
  Product product;
  const bool transposes_a = given.transposes();
  const bool transposes_b = given.transposes();
  const int m = product.columns = given.size();
  const int n = product.rows = given.size();
  const int k = product.depth = given.size();
  std::vector<DataType> types;
  const auto matrix = [&](int rows, bool are_rows) {
    const Address address = given.word();
    types.push_back(given.type(form.type));
    return given.matrix(address, rows, are_rows, form.batching);
  };
  const Address alpha = given.word();
  product.w = matrix(transposes_a ? k : m, transposes_a);
  product.x = matrix(transposes_b ? n : k, !transposes_b);
  const Address beta = given.word();
  product.out.c = product.out.d = matrix(m, true);
  if (form.batching != Batching::None) product.batches = given.size();
  ComputeType compute = form.type == DataType::F16 ? ComputeType::F16 : given.compute_type_of(types[0]);
  if (form.names_compute_type) {
    const auto named = static_cast<ComputeType>(given.word());
    if (named != ComputeType::F32 || types[0] == DataType::F64) compute = named;
  }
  set_types(product, types[0], types[1], types[2], compute);
  product.out.alpha = given.scalar(alpha, scale_type_of(compute));
  product.out.beta = given.scalar(beta, scale_type_of(compute));
  submit_product(given.call(), given.handle().stream, product);
}

void gemv(Parameters& given, const Form& form) {
  const DataType type = form.type;
  const DataType scale = type == DataType::F64 ? type : DataType::F32;
  Product product = product_of(type, form.output.value_or(type));
  const bool transposes = given.transposes();
  const int m = given.size();
  const int n = given.size();
  product.rows = 1;
  product.columns = transposes ? n : m;
  product.depth = transposes ? m : n;
  product.out.alpha = given.scalar(given.word(), scale);
  product.w = given.matrix(given.word(), m, transposes, form.batching);
  product.x = given.vector(product.depth, product.element_bytes(), form.batching);
  product.out.beta = given.scalar(given.word(), scale);
  product.out.c = product.out.d = given.vector(product.columns, product.output_bytes(), form.batching);
  if (form.batching != Batching::None) product.batches = given.size();
  require(product.x.column_pitch != 0 && product.out.d.column_pitch != 0);
  if (product.depth > 0) submit_product(given.call(), given.handle().stream, product);
}

void ger(Parameters& given, const Form& form) {
  const DataType type = form.type;
  Product product = product_of(type, type);
  product.columns = given.size();
  product.rows = given.size();
  product.depth = 1;
  product.out.alpha = given.scalar(given.word(), type);
  for (const auto& [operand, length] : {std::pair(&product.w, product.columns), {&product.x, product.rows}}) {
    const blas::Matrix vector = given.vector(length, product.element_bytes());
    require(vector.column_pitch != 0);
    *operand = {vector.address, vector.column_pitch, 1};
  }
  product.out.c = product.out.d = given.matrix(given.word(), product.columns, true, Batching::None);
  product.out.beta = {1};
  submit_product(given.call(), given.handle().stream, product);
}

void dot(Parameters& given, const Form& form) {
  Product product;
  product.rows = product.columns = 1;
  product.depth = given.length();
  std::array<DataType, 3> types{};
  for (std::size_t i = 0; i < 2; ++i) {
    blas::Matrix& operand = i == 0 ? product.x : product.w;
    operand.address = given.word();
    types.at(i) = given.type(form.type);
    operand.column_pitch = given.integer();
  }
  const Address result = given.word();
  types[2] = given.type(form.type);
  set_types(product, types[0], types[1], types[2], types[0] == DataType::F64 ? ComputeType::F64 : ComputeType::F32);
  for (blas::Matrix* operand : {&product.x, &product.w})
    *operand = as_vector(operand->address, operand->column_pitch, product.depth, product.element_bytes());

  Call& call = given.call();
  const bool is_for_host = given.handle().pointer_mode == 0;
  product.out.d = {is_for_host ? result_place(call, given.handle().stream) : result, 1, 1};
  submit_product(call, given.handle().stream, product);
  if (!is_for_host) return;
  const Box to = line_at(result, product.output_bytes());
  copy(call, checked_copy(call.driver, to, line_at(product.out.d.address, to.size())), given.handle().stream);
  if (!call.thread.wait) await_stream(call, call.stream(given.handle().stream));
}

Product vector_sum(Parameters& given, const Form& form) {
  Product sum = product_of(form.type, form.type);
  sum.rows = 1;
  sum.columns = given.length();
  return sum;
}

void axpy(Parameters& given, const Form& form) {
  Product sum = vector_sum(given, form);
  sum.out.alpha = given.scalar(given.word(), form.type);
  sum.x = given.vector(sum.columns, sum.element_bytes());
  sum.out.c = sum.out.d = given.vector(sum.columns, sum.element_bytes());
  sum.out.beta = {1};
  submit_sum(given.call(), given.handle().stream, sum);
}

void scal(Parameters& given, const Form& form) {
  Product sum = vector_sum(given, form);
  sum.out.alpha = given.scalar(given.word(), form.type);
  sum.x = sum.out.d = given.vector(sum.columns, sum.element_bytes());
  sum.out.multiplies_by_zero = true;
  if (sum.x.column_pitch > 0) submit_sum(given.call(), given.handle().stream, sum);
}

template <bool kIsAsync, class Size>
void copy_matrix(Call& call, Size rows, Size columns, Size element_bytes, Address from, Size from_pitch, Address to,
                 Size to_pitch, Handle stream) {
  require(rows >= 0 && columns >= 0 && element_bytes > 0 && from_pitch > 0 && to_pitch > 0);
  const auto box = [&](Address address, std::uint64_t pitch) {
    const Extent extent{static_cast<std::uint64_t>(rows) * element_bytes, static_cast<std::uint64_t>(columns)};
    return Box{address, extent, pitch * element_bytes, pitch * element_bytes * columns};
  };
  copy(call, checked_copy(call.driver, box(to, to_pitch), box(from, from_pitch)),
       kIsAsync ? std::optional(stream) : std::nullopt);
}

template <bool kIsAsync, class Size>
void copy_elements(Call& call, Size length, Size element_bytes, Address from, Size from_step, Address to, Size to_step,
                   Handle stream) {
  if (from_step == 1 && to_step == 1 && length > 0)
    return copy_matrix<kIsAsync, Size>(call, length, 1, element_bytes, from, length, to, length, stream);
  copy_matrix<kIsAsync, Size>(call, 1, length, element_bytes, from, from_step, to, to_step, stream);
}

template <class Size>
void add_copies(CallTable& calls, const std::string& suffix) {
  for (const std::string way : {"cublasSet", "cublasGet"}) {
    calls.add({fmt::format("{}Matrix{}", way, suffix)}, copy_matrix<false, Size>);
    calls.add({fmt::format("{}MatrixAsync{}", way, suffix)}, copy_matrix<true, Size>);
    calls.add({fmt::format("{}Vector{}", way, suffix)}, copy_elements<false, Size>);
    calls.add({fmt::format("{}VectorAsync{}", way, suffix)}, copy_elements<true, Size>);
  }
}

void copy_vector(Parameters& given, const Form& form) {
  Product sum = vector_sum(given, form);
  sum.x = given.vector(sum.columns, sum.element_bytes());
  sum.out.d = given.vector(sum.columns, sum.element_bytes());
  // The kernel keeps every bit only where it takes one element at a time.
  if (sum.columns == 0 || sum.x.column_pitch != 1 || sum.out.d.column_pitch < 1)
    return submit_sum(given.call(), given.handle().stream, sum);
  copy_elements<true, std::int64_t>(given.call(), sum.columns, sum.element_bytes(), sum.x.address, 1, sum.out.d.address,
                                    sum.out.d.column_pitch, given.handle().stream);
}

void geam(Parameters& given, const Form& form) {
  const DataType type = form.type;
  Product sum = product_of(type, type);
  const bool transposes_a = given.transposes();
  const bool transposes_b = given.transposes();
  sum.columns = given.size();
  sum.rows = given.size();
  sum.out.alpha = given.scalar(given.word(), type);
  sum.x = given.matrix(given.word(), transposes_a ? sum.rows : sum.columns, !transposes_a, Batching::None);
  sum.out.beta = given.scalar(given.word(), type);
  sum.out.c = given.matrix(given.word(), transposes_b ? sum.rows : sum.columns, !transposes_b, Batching::None);
  sum.out.d = given.matrix(given.word(), sum.columns, true, Batching::None);
  if (is_zero(sum.out.alpha)) sum.x = {};
  submit_sum(given.call(), given.handle().stream, sum);
}

void add_routine(CallTable& calls, const std::string& name, void (*routine)(Parameters&, const Form&), Form form) {
  for (const bool has_wide_sizes : {false, true}) {
    calls.add_unread({"cublas" + name + (has_wide_sizes ? "_64" : "")}, [=](Call& call, const guest::Words& words) {
      Parameters given(call, words, has_wide_sizes);
      routine(given, form);
    });
  }
}

void add_routines(CallTable& calls) {
  using enum DataType;
  const std::array<std::pair<std::string, Batching>, 2> batched{
      {{"Batched", Batching::Indirect}, {"StridedBatched", Batching::Strided}}};
  for (const auto& [letter, type] : {std::pair<std::string, DataType>("S", F32), {"D", F64}}) {
    for (const auto& [name, routine] : {std::pair("gemm_v2", &gemm),
                                        {"gemv_v2", gemv},
                                        {"ger_v2", ger},
                                        {"dot_v2", dot},
                                        {"axpy_v2", axpy},
                                        {"scal_v2", scal},
                                        {"copy_v2", copy_vector},
                                        {"geam", geam}}) {
      add_routine(calls, letter + name, routine, {type});
    }
    for (const auto& [suffix, batching] : batched) {
      add_routine(calls, fmt::format("{}gemm{}", letter, suffix), gemm, {type, batching});
      add_routine(calls, fmt::format("{}gemv{}", letter, suffix), gemv, {type, batching});
    }
  }
  add_routine(calls, "Hgemm", gemm, {F16});
  add_routine(calls, "SgemmEx", gemm, {});
  add_routine(calls, "GemmEx", gemm, {.names_compute_type = true});
  add_routine(calls, "DotEx", dot, {});
  for (const auto& [suffix, batching] : batched) {
    add_routine(calls, "Hgemm" + suffix, gemm, {F16, batching});
    add_routine(calls, "Gemm" + suffix + "Ex", gemm, {.batching = batching, .names_compute_type = true});
    add_routine(calls, "HSHgemv" + suffix, gemv, {F16, batching});
    add_routine(calls, "HSSgemv" + suffix, gemv, {.type = F16, .batching = batching, .output = F32});
    add_routine(calls, "TSTgemv" + suffix, gemv, {Bf16, batching});
    add_routine(calls, "TSSgemv" + suffix, gemv, {.type = Bf16, .batching = batching, .output = F32});
  }
}

/// cublasSetNAME and cublasGetNAME.
template <class Value>
void add_setting(CallTable& calls, std::string_view name, Value BlasHandle::* member, Value most) {
  calls.add({fmt::format("cublasSet{}", name)}, [=](Call& /*call*/, BlasPointer handle, Value value) {
    BlasHandle changed = read_handle(handle);
    require(value <= most);
    changed.*member = value;
    handle.write(changed);
  });
  calls.add({fmt::format("cublasGet{}", name)}, [=](Call& /*call*/, BlasPointer handle, Pointer<Value> result) {
    result.write(read_handle(handle).*member);
  });
}

}  // namespace

void add_blas_calls(CallTable& calls) {
  calls.add({"cublasCreate_v2"}, [](Call& call, BlasPointer handle) {
    std::ignore = call.context();
    handle.write({});
  });
  add_setting(calls, "Stream_v2", &BlasHandle::stream, ~Handle{0});
  add_setting(calls, "PointerMode_v2", &BlasHandle::pointer_mode, 1U);
  add_setting(calls, "MathMode", &BlasHandle::math_mode, 31U);
  add_setting(calls, "AtomicsMode", &BlasHandle::atomics_mode, 1U);
  // The library has workspaces of its own.
  calls.add({"cublasSetWorkspace_v2"}, [](Call& /*call*/, BlasPointer handle) { read_handle(handle); });

  add_copies<int>(calls, "");
  add_copies<std::int64_t>(calls, "_64");
  add_routines(calls);
}

}  // namespace warpsim::cuda::cublas
