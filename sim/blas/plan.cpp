#include "blas/plan.hpp"

#include <algorithm>
#include <utility>

#include "support/arithmetic.hpp"

namespace warpsim::blas {
namespace {

constexpr std::int64_t kWorkspaceAlignment = 256;

/// Row after row, each padded to 16 bytes.
Matrix dense(std::uint64_t address, int rows, int columns) {
  const auto pitch = round_up<std::int64_t>(columns, 4);
  return {.address = address, .row_pitch = pitch, .column_pitch = 1, .batch_pitch = pitch * rows};
}

int batches_of(const Product& product, const Matrix& operand) { return operand.batch_pitch == 0 ? 1 : product.batches; }

std::string_view stored_name(Precision precision) {
  return kPrecisionNames[precision == Precision::Tf32 ? Precision::F32 : precision];
}

std::string name_of(const Product& product, const Method& method) {
  static constexpr std::array<std::string_view, 5> kFamilies{"fma", "mma", "wgmma", "gemv_along", "gemv_across"};
  std::string name = "warpsim_" + std::string(kFamilies.at(static_cast<std::size_t>(method.family))) + '_';
  if (method.lanes > 0) return name.append(stored_name(product.precision));
  name.append(kPrecisionNames[product.precision]);
  name += '_' + std::to_string(method.tiling.rows) + 'x' + std::to_string(method.tiling.columns);
  // The FMA kernels that turn an operand take any.
  const auto is_turned = [&](const Matrix& operand, int rows) {
    return is_k_major(operand) ||
           (method.family == Family::Fma && (operand.is_indirect || !has_vectors(operand, rows, product.depth, 4)));
  };
  return name + '_' + (is_turned(product.w, product.columns) ? 't' : 'n') +
         (is_turned(product.x, product.rows) ? 'n' : 't');
}

/// Boxes are 128 bytes wide.
TensorMap map_of(const Product& product, const Matrix& matrix, int rows, int columns, int lines_in_box) {
  static constexpr EnumArray<Precision, TensorType> kTypes{{TensorType::F16, TensorType::Bf16, TensorType::Tf32}};
  const auto bytes = static_cast<std::uint32_t>(product.element_bytes());
  const bool has_rows = is_k_major(matrix);
  const std::uint64_t pitch = (has_rows ? matrix.row_pitch : matrix.column_pitch) * bytes;
  return {.address = matrix.address,
          .type = kTypes[product.precision],
          .rank = 3,
          .sizes = {static_cast<std::uint64_t>(has_rows ? columns : rows),
                    static_cast<std::uint64_t>(has_rows ? rows : columns),
                    static_cast<std::uint64_t>(batches_of(product, matrix)), 1, 1},
          .strides = {pitch, matrix.batch_pitch == 0 ? pitch : matrix.batch_pitch * bytes},
          .box = {128 / bytes, static_cast<std::uint32_t>(lines_in_box), 1, 1, 1},
          .swizzle_bytes = 128,
          .promotion = L2Promotion::To128Bytes};
}

bool can_store_in_bulk(const Product& product) {
  const Epilogue& out = product.out;
  const Matrix& bias = out.bias;
  return product.output_bytes() == 2 && is_zero(out.beta) && out.activation == Activation::None && is_k_major(out.d) &&
         suits_tma(out.d, 2) && product.columns % 8 == 0 && (out.d.batch_pitch > 0 || product.batches == 1) &&
         bias.address % 4 == 0 && bias.batch_pitch % 2 == 0;
}

KernelCall main_call(const Product& product, const Method& method, const Machine& machine) {
  static constexpr std::array<std::string_view, 5> kSources{"fma", "mma", "wgmma", "streaming", "streaming"};
  KernelCall call{.source = kSources.at(static_cast<std::size_t>(method.family)),
                  .kernel = name_of(product, method),
                  .blocks = count_tiles(product, method.tiling) * method.slices,
                  .threads = method.tiling.threads,
                  .shared_bytes = shared_bytes(product, method),
                  .arguments = product};
  call.arguments.slices = method.slices;
  call.arguments.slice_depth = slice_depth(product, method);
  call.arguments.lanes = method.lanes;
  call.arguments.has_vectors = has_vectors(product);
  call.arguments.cluster = method.cluster;
  if (method.family != Family::Wgmma) return call;

  call.blocks = std::min<std::int64_t>(call.blocks, std::max(machine.sms / method.cluster, 1) * method.cluster);
  call.arguments.stores_in_bulk = can_store_in_bulk(product);
  call.maps = {map_of(product, product.x, product.rows, product.depth, kPanelRows),
               map_of(product, product.w, product.columns, product.depth, kPanelRows)};
  call.maps.push_back(call.arguments.stores_in_bulk ? map_of(product, product.out.d, product.rows, product.columns, 16)
                                                    : call.maps.front());
  return call;
}

/// Hands out a workspace, and gathers the launches that use it.
class Planner {
 public:
  Planner(const Product& product, const Method& method, const Machine& machine, std::uint64_t workspace)
      : next_(workspace) {
    Product main = product;
    if (is_transposed_first(product, method, product.x)) main.x = transposed(product, product.x, product.rows);
    if (is_transposed_first(product, method, product.w)) main.w = transposed(product, product.w, product.columns);
    if (method.slices > 1) {
      const Matrix sums = take(product.rows, product.columns, product.batches * method.slices, product);
      main.out = {.d = sums, .is_wide = true};
    }
    calls_.push_back(main_call(main, method, machine));
    if (method.slices == 1) return;
    Product last = product;
    last.x = main.out.d;
    last.slices = method.slices;
    calls_.push_back(plan_finish(last));
  }

  [[nodiscard]] const std::vector<KernelCall>& calls() const { return calls_; }
  [[nodiscard]] std::uint64_t end() const { return next_; }

 private:
  Matrix take(int rows, int columns, int batches, const Product& product) {
    const Matrix matrix = dense(next_, rows, columns);
    next_ += round_up(matrix.batch_pitch * batches * kSumBytes[product.precision], kWorkspaceAlignment);
    return matrix;
  }

  Matrix transposed(const Product& product, const Matrix& operand, int rows) {
    const int batches = batches_of(product, operand);
    Matrix copy = take(rows, product.depth, batches, product);
    if (batches == 1) copy.batch_pitch = 0;
    calls_.push_back(
        {.source = "streaming",
         .kernel = "warpsim_transpose_f32",
         .blocks = std::int64_t{batches} * ceil_div(rows, kTransposedSide) * ceil_div(product.depth, kTransposedSide),
         .threads = kTransposeThreads,
         .arguments = {.x = operand, .out = {.d = copy}, .rows = rows, .columns = product.depth, .batches = batches}});
    return copy;
  }

  std::uint64_t next_;
  std::vector<KernelCall> calls_;
};

}  // namespace

Product normalised(Product product) {
  if (product.columns > 1 || product.rows == 1) return product;
  std::swap(product.x, product.w);
  std::swap(product.rows, product.columns);
  for (Matrix* matrix : {&product.out.c, &product.out.d}) std::swap(matrix->row_pitch, matrix->column_pitch);
  product.out.bias.column_pitch = 0;
  return product;
}

std::uint64_t workspace_bytes(const Product& product, const Method& method) {
  return Planner(product, method, {}, 0).end();
}

std::vector<KernelCall> plan_product(const Product& product, const Method& method, const Machine& machine,
                                     std::uint64_t workspace) {
  return Planner(product, method, machine, workspace).calls();
}

KernelCall plan_finish(const Product& product) {
  const Matrix& x = product.x;
  // Fours lose the sign of a zero, which scaling must keep.
  const bool only_scales = product.slices == 1 && product.out.multiplies_by_zero;
  const bool has_fours = !only_scales && product.columns % 4 == 0 && x.column_pitch == 1 && x.address % 16 == 0 &&
                         (x.row_pitch | x.batch_pitch) % 4 == 0;
  KernelCall call{.source = "streaming",
                  .kernel = "warpsim_finish_" + std::string(stored_name(product.precision)),
                  .threads = kFinishThreads,
                  .arguments = product};
  call.arguments.lanes = has_fours ? 4 : 1;
  call.blocks = ceil_div<std::int64_t>(
      std::int64_t{product.batches} * product.rows * (product.columns / call.arguments.lanes), kFinishThreads);
  return call;
}

}  // namespace warpsim::blas
