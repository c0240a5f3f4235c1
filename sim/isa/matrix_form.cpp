#include "isa/matrix_form.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

constexpr EnumArray<MatrixType, std::string_view> kMatrixTypeNames{
    {"F16", "BF16", "TF32", "F32", "F64", "E4M3", "E5M2", "S8", "U8", "S4", "U4", "B1", "S32"}};

/// Reads the modifiers in the order in which they are printed: sparsity, shape, the sum's type, the factors' types.
class MatrixFormReader {
 public:
  explicit MatrixFormReader(const Instruction& instruction)
      : instruction_(instruction), is_warp_group_(instruction.opcode.ends_with("GMMA")) {}

  MatrixForm read() {
    form_.sparse = upcoming() == "SP";
    if (form_.sparse) take();
    const std::string_view shape = take();
    read_types();
    if (!(is_warp_group_ ? find_warp_group_shape(shape) : find_warp_shape(shape))) refuse();
    return form_;
  }

 private:
  void read_types() {
    using enum MatrixType;
    switch (instruction_.opcode[0]) {
      case 'H':
        form_.sum = require({F16, F32});
        form_.a = form_.b = form_.sum == F32 ? take_type({Bf16, Tf32}).value_or(F16) : F16;
        break;
      case 'Q':
        form_.sum = require({F16, F32});
        form_.a = require({E4M3, E5M2});
        form_.b = require({E4M3, E5M2});
        break;
      case 'I':
        form_.sum = S32;
        form_.a = is_warp_group_ ? require({S8, U8}) : require({S8, U8, S4, U4});
        form_.b = kMatrixTypeBits[form_.a] == 8 ? require({S8, U8}) : require({S4, U4});
        break;
      case 'B':
        form_.sum = S32;
        form_.a = form_.b = B1;
        break;
      default:
        form_.sum = form_.a = form_.b = F64;
    }
  }

  /// A register holds 16 bytes of each of 8 rows (32 for doubles), so k comes in such steps.
  bool find_warp_shape(std::string_view shape) {
    const bool is_double = form_.a == MatrixType::F64;
    const int step = (is_double ? 256 : 128) / kMatrixTypeBits[form_.a];
    const bool has_short_form = !form_.sparse && (is_double || form_.sum == MatrixType::S32);
    if (has_short_form && is_shape(shape, 8, step)) return true;
    if (form_.sparse && (is_double || form_.a == MatrixType::B1)) return false;
    return (!form_.sparse && is_shape(shape, 16, step)) || is_shape(shape, 16, 2 * step) ||
           ((form_.sparse || is_double) && is_shape(shape, 16, 4 * step));
  }

  bool is_shape(std::string_view shape, int m, int k) {
    form_.m = m;
    form_.k = k;
    return shape == fmt::format("{}8{}", m, k) || shape == fmt::format("{}x8x{}", m, k);
  }

  bool find_warp_group_shape(std::string_view shape) {
    if (form_.sparse && form_.a == MatrixType::B1) return false;
    form_.k = (form_.sparse ? 512 : 256) / kMatrixTypeBits[form_.a];
    for (form_.n = 8; form_.n <= 256; form_.n += 8) {
      if (shape == fmt::format("64x{}x{}", form_.n, form_.k)) return true;
    }
    return false;
  }

  [[nodiscard]] std::string_view upcoming() const {
    const std::size_t position = form_.modifiers.size();
    return position < instruction_.modifiers.size() ? std::string_view(instruction_.modifiers[position]) : "";
  }

  std::string_view take() { return form_.modifiers.emplace_back(upcoming()); }

  std::optional<MatrixType> take_type(std::initializer_list<MatrixType> choices) {
    const auto* found =
        std::ranges::find_if(choices, [&](MatrixType type) { return kMatrixTypeNames[type] == upcoming(); });
    if (found == choices.end()) return std::nullopt;
    take();
    return *found;
  }

  MatrixType require(std::initializer_list<MatrixType> choices) {
    if (const std::optional<MatrixType> type = take_type(choices)) return *type;
    refuse();
  }

  [[noreturn]] void refuse() const {
    throw InputError(
        fmt::format("unknown shape or types .{} of {}", fmt::join(instruction_.modifiers, "."), instruction_.opcode));
  }

  const Instruction& instruction_;
  bool is_warp_group_;
  MatrixForm form_;
};

}  // namespace

MatrixForm matrix_form(const Instruction& instruction) { return MatrixFormReader(instruction).read(); }

}  // namespace warpsim
