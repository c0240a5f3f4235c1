// cuBLASLt: descriptors, and the product that they describe.
#include <fmt/format.h>

#include <algorithm>

#include "cuda/cublas/products.hpp"

namespace warpsim::cuda::cublas {
namespace {

struct Attribute {
  std::uint32_t id;
  std::size_t bytes;
  std::int64_t initial = 0;
};

/// A descriptor in the program is a word for each of the attributes that are modelled, in the order of its table. Any
/// other may only be given zeros.
template <const auto& kTable>
struct Descriptor {
  std::array<std::int64_t, kTable.size()> words;

  static Descriptor initial() {
    Descriptor made{};
    std::ranges::transform(kTable, made.words.begin(), &Attribute::initial);
    return made;
  }
};

enum LayoutWord : std::uint8_t { Type, Order, Rows, Columns, Pitch, Batches, BatchPitch, BatchMode };
constexpr auto kLayoutAttributes =
    std::to_array<Attribute>({{0, 4}, {1, 4}, {2, 8}, {3, 8}, {4, 8}, {5, 4, 1}, {6, 8}, {8, 4}});
using Layout = Descriptor<kLayoutAttributes>;

enum MatmulWord : std::uint8_t {
  Compute,
  ScaleType,
  PointerMode,
  TransposeA,
  TransposeB,
  Fill,
  EpilogueKind,
  Bias,
  BiasBatchPitch,
  BiasType,
};
constexpr int kFullFill = 2;
constexpr std::uint32_t kFirstFp8Attribute = 17;  // A_SCALE_POINTER
constexpr std::uint32_t kLastFp8Attribute = 25;   // FAST_ACCUM
constexpr auto kMatmulAttributes = std::to_array<Attribute>(
    {{0, 4}, {1, 4}, {2, 4}, {3, 4}, {4, 4}, {6, 4, kFullFill}, {7, 4, 1}, {8, 8}, {10, 8}, {26, 4, -1}});
using Matmul = Descriptor<kMatmulAttributes>;

/// They only narrow cuBLAS's search: its workspace, reductions, alignments, waves and implementations.
constexpr auto kPreferenceAttributes = std::to_array<Attribute>(
    {{1, 8}, {3, 4, 7}, {5, 4, 256}, {6, 4, 256}, {7, 4, 256}, {8, 4, 256}, {9, 4}, {12, 8, -1}});
using Preference = Descriptor<kPreferenceAttributes>;

/// `name` is a literal.
template <const auto& kTable>
void add_attribute_calls(CallTable& calls, std::string_view name) {
  using Described = Pointer<Descriptor<kTable>>;
  calls.add({fmt::format("{}SetAttribute", name)}, [name](Call& /*call*/, Described descriptor, std::uint32_t id,
                                                          Pointer<char> value, std::uint64_t bytes) {
    const auto* const known = std::ranges::find(kTable, id, &Attribute::id);
    require(descriptor && bytes > 0 && bytes <= 8 && (known == kTable.end() || bytes == known->bytes));
    if (known == kTable.end()) {
      if (value.read(bytes) == std::vector<char>(bytes)) return;
      if (name == "cublasLtMatmulDesc" && id >= kFirstFp8Attribute && id <= kLastFp8Attribute)
        refuse("gives cuBLASLt the scales of an fp8 product, as torch._scaled_mm does", "multiply in fp16 or bf16");
      refuse(fmt::format("gives {}SetAttribute its attribute {}", name, id), "docs/blas.md says what there is");
    }
    descriptor.template as<std::int64_t>(8 * (known - kTable.begin()))
        .write(bytes == 4 ? value.as<std::int32_t>().read() : value.as<std::int64_t>().read());
  });
  calls.add({fmt::format("{}GetAttribute", name)},
            [name](Call& /*call*/, Described descriptor, std::uint32_t id, Pointer<char> value, std::uint64_t room,
                   Pointer<std::uint64_t> written) {
              const auto* const known = std::ranges::find(kTable, id, &Attribute::id);
              if (known == kTable.end()) refuse(fmt::format("asks {}GetAttribute for its attribute {}", name, id));
              require(room == 0 ? bool(written) : room == known->bytes);
              if (room != 0) value.write_all(descriptor.template as<char>(8 * (known - kTable.begin())).read(room));
              written.offer(known->bytes);
            });
}

/// A matrix of the product, as BLAS sees it after any transpose.
struct Operand {
  DataType type;
  int rows;
  int columns;
  std::int64_t batches;
  blas::Matrix matrix;  ///< with those same rows

  Operand(const Layout& layout, Address address, bool is_transposed) {
    const auto& words = layout.words;
    if (words[Order] > 1) refuse("gives cuBLASLt a matrix in a tiled order", "use CUBLASLT_ORDER_COL or _ROW");
    const bool is_row_major = words[Order] == 1;
    require(std::min({words[Rows], words[Columns], words[Batches]}) >= 0 &&
            words[Pitch] >= words[is_row_major ? Columns : Rows]);
    type = static_cast<DataType>(words[Type]);
    rows = checked_size(words[is_transposed ? Columns : Rows]);
    columns = checked_size(words[is_transposed ? Rows : Columns]);
    batches = words[Batches];
    matrix = as_matrix(address, words[Pitch], is_row_major != is_transposed, batches > 1 ? words[BatchPitch] : 0);
    matrix.is_indirect = words[BatchMode] == 1;
  }

  [[nodiscard]] blas::Matrix transposed() const {
    blas::Matrix turned = matrix;
    std::swap(turned.row_pitch, turned.column_pitch);
    return turned;
  }
};

enum EpiloguePart : std::uint8_t { Plain = 1, Relu = 2, AddsBias = 4, Gelu = 32 };

void set_epilogue(const Matmul& matmul, DataType output, blas::Product& product) {
  const std::int64_t kind = matmul.words[EpilogueKind];
  const std::int64_t activation = kind & ~std::int64_t{AddsBias};
  const bool is_known = kind == Plain || kind == AddsBias || activation == Relu ||
                        (activation == Gelu && product.precision != blas::Precision::F64);
  if (!is_known) refuse(fmt::format("asks cuBLASLt for the epilogue {}", kind), "there are a bias, ReLU and GELU");
  if (activation == Relu) product.out.activation = blas::Activation::Relu;
  if (activation == Gelu) product.out.activation = blas::Activation::Gelu;
  if ((kind & AddsBias) == 0) return;
  require(matmul.words[BiasType] == -1 || static_cast<DataType>(matmul.words[BiasType]) == output, Error::NotSupported);
  product.out.bias = {static_cast<Address>(matmul.words[Bias]), 0, 1, matmul.words[BiasBatchPitch]};
}

struct Described {
  Pointer<Layout> layout;
  Address address = 0;
};

/// All but its scales.
blas::Product described_product(const Matmul& matmul, Described given_a, Described given_b, Described given_c,
                                Described given_d) {
  const auto& words = matmul.words;
  if (words[PointerMode] > 1) refuse("gives cuBLASLt a vector for alpha", "scale the result with a kernel of your own");
  require(words[Fill] == kFullFill, Error::NotSupported);
  const Operand a(given_a.layout.read(), given_a.address, words[TransposeA] != 0);
  const Operand b(given_b.layout.read(), given_b.address, words[TransposeB] != 0);
  const Operand d(given_d.layout.read(), given_d.address, false);
  const Operand c = given_c.layout ? Operand(given_c.layout.read(), given_c.address, false) : d;
  require(a.columns == b.rows && a.rows == d.rows && b.columns == d.columns && c.rows == d.rows &&
          c.columns == d.columns);
  for (const Operand* operand : {&a, &b, &c}) require(operand->batches == d.batches || operand->batches == 1);

  blas::Product product{{.x = b.transposed(),
                         .w = a.matrix,
                         .out = {.d = d.transposed(), .c = c.transposed()},
                         .rows = d.columns,
                         .columns = d.rows,
                         .depth = a.columns,
                         .batches = static_cast<int>(d.batches)}};
  const auto compute = static_cast<ComputeType>(words[Compute]);
  set_types(product, a.type, b.type, d.type, compute);
  require(c.type == d.type && static_cast<DataType>(words[ScaleType]) == scale_type_of(compute), Error::NotSupported);
  set_epilogue(matmul, d.type, product);
  return product;
}

void multiply(Call& call, Pointer<BlasHandle> handle, Pointer<Matmul> given, Address alpha, Address a,
              Pointer<Layout> a_layout, Address b, Pointer<Layout> b_layout, Address beta, Address c,
              Pointer<Layout> c_layout, Address d, Pointer<Layout> d_layout, Address /*algorithm*/,
              Address /*workspace*/, std::uint64_t /*workspace_bytes*/, Handle stream) {
  read_handle(handle);
  const Matmul matmul = given.read();
  blas::Product product = described_product(matmul, {a_layout, a}, {b_layout, b}, {c_layout, c}, {d_layout, d});
  const auto scale = static_cast<DataType>(matmul.words[ScaleType]);
  product.out.alpha = read_scalar(call, alpha, matmul.words[PointerMode] == 1, scale);
  product.out.beta = read_scalar(call, beta, matmul.words[PointerMode] == 1, scale);
  require((matmul.words[EpilogueKind] & AddsBias) == 0 || product.out.bias.address != 0);
  submit_product(call, stream, product);
}

struct HeuristicResult {  // cublasLtMatmulHeuristicResult_t
  std::array<std::uint64_t, 8> algorithm{};
  std::uint64_t workspace_bytes = 0;
  int status = 0;
  float waves = 1;
  std::array<int, 4> reserved{};
};

/// There is one algorithm, which chooses its kernels when it runs.
void get_heuristic(Call& /*call*/, Pointer<BlasHandle> handle, Pointer<Matmul> matmul, Pointer<Layout> a,
                   Pointer<Layout> b, Pointer<Layout> c, Pointer<Layout> d, Address /*preference*/, int room,
                   Pointer<HeuristicResult> results, Pointer<int> count) {
  read_handle(handle);
  require(room > 0);
  count.write(0);
  described_product(matmul.read(), {a}, {b}, {c}, {d});
  results.write({});
  count.write(1);
}

}  // namespace

void add_lt_calls(CallTable& calls) {
  calls.add({"cublasLtMatrixLayoutInit_internal"},
            [](Call& /*call*/, Pointer<Layout> result, std::uint64_t room, int type, std::int64_t rows,
               std::int64_t columns, std::int64_t pitch) {
              require(room >= sizeof(Layout), Error::OutOfMemory);
              result.write({{type, 0, rows, columns, pitch, 1}});
            });
  calls.add({"cublasLtMatmulDescInit_internal"},
            [](Call& /*call*/, Pointer<Matmul> result, std::uint64_t room, int compute, int scale) {
              require(room >= sizeof(Matmul), Error::OutOfMemory);
              Matmul matmul = Matmul::initial();
              matmul.words[Compute] = compute;
              matmul.words[ScaleType] = scale;
              result.write(matmul);
            });
  calls.add({"cublasLtMatmulPreferenceInit_internal"},
            [](Call& /*call*/, Pointer<Preference> result, std::uint64_t room) {
              require(room >= sizeof(Preference), Error::OutOfMemory);
              result.write(Preference::initial());
            });
  add_attribute_calls<kLayoutAttributes>(calls, "cublasLtMatrixLayout");
  add_attribute_calls<kMatmulAttributes>(calls, "cublasLtMatmulDesc");
  add_attribute_calls<kPreferenceAttributes>(calls, "cublasLtMatmulPreference");
  calls.add({"cublasLtMatmulAlgoGetHeuristic"}, get_heuristic);
  calls.add({"cublasLtMatmul"}, multiply);
}

}  // namespace warpsim::cuda::cublas
