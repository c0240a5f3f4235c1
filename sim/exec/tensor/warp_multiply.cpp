#include <fmt/format.h>

#include "exec/floating/double_nan.hpp"
#include "exec/floating/modifiers.hpp"
#include "exec/tensor/accumulator.hpp"
#include "exec/tensor/sparsity.hpp"
#include "exec/tensor/tensor_semantics.hpp"
#include "exec/tensor/wide_products.hpp"

// mma.sync. A's registers alternate between its upper and lower eight rows as they go along k; B's go along k.
namespace warpsim::exec {
namespace {

RegisterBlock take_factor(Binder& in, int registers, std::string_view layout) {
  const std::string_view suffix = in.take_suffix();
  if (!suffix.empty() && suffix != layout) Binder::refuse(fmt::format("unknown operand modifier .{}", suffix));
  return in.registers(registers);
}

struct Fragments {
  MatrixForm form;
  RegisterBlock a{};
  RegisterBlock b{};
  Accumulator sums{};

  explicit Fragments(Binder& in) : form(take_matrix_form(in)) {
    sums = {.result = in.registers(form.sum_registers()), .type = form.sum, .rows = form.m};
    a = take_factor(in, form.a_registers(), "ROW");
    b = take_factor(in, form.b_registers(), "COL");
    sums.addend = in.registers(form.sum_registers());
  }

  /// An A of eight rows stands for both halves.
  [[nodiscard]] const std::uint32_t* a_core(const Warp& warp, int index, int half) const {
    return a.read(warp, form.m == 8 ? index : 2 * index + half);
  }
};

/// `multiply(warp, a, b, products)` is given the widened factors.
template <class Multiply>
Operation multiply_as_floats(const Fragments& fragments, const Multiply& multiply) {
  const int a_cores = fragments.form.a_registers() * 8 / fragments.form.m;
  return Operation::vectorised([=, b_cores = fragments.form.b_registers()](Warp& warp) {
    require_whole_warp(warp);
    RowPanels a;
    Panel b;
    for (int index = 0; index < a_cores; ++index) {
      for (int half = 0; half < 2; ++half) a[half].widen(index, fragments.a_core(warp, index, half), fragments.form.a);
    }
    for (int index = 0; index < b_cores; ++index) b.widen(index, fragments.b.read(warp, index), fragments.form.b);
    Products products;
    multiply(warp, a, b, products);
    fragments.sums.add(warp, 0, products);
  });
}

Operation multiply_widely(const Fragments& fragments, AddWideProducts add) {
  return Operation::of([add, a = fragments.a, b = fragments.b, sums = fragments.sums](Warp& warp) {
    require_whole_warp(warp);
    // A timed run's registers overflow the host's caches. The next instruction's sums most often follow these.
    cores_to_read(warp, sums.addend).host_prefetch(8);
    add(warp, cores_to_read(warp, a), cores_to_read(warp, b), sums, 0);
  });
}

/// The elements that A leaves out are not zeros: an infinity opposite one has no effect.
Operation multiply_sparse(const Fragments& fragments, const Sparsity& sparsity) {
  const auto multiply = [=, form = fragments.form](const Warp& warp, const RowPanels& a, const Panel& b,
                                                   Products& products) {
    const SparsePlaces places = sparsity.places(warp);
    products = {};
    for (int row = 0; row < form.m; ++row) {
      const int half = row / kCoreRows;
      for (int stored = 0; stored < form.stored_k(); ++stored) {
        const float factor = a[half].at(row % kCoreRows, stored);
        const int k = places[row][stored];
        for (int column = 0; column < form.n; ++column) products.at(row, column) += factor * b.at(column, k);
      }
    }
  };
  return multiply_as_floats(fragments, multiply);
}

Operation multiply_bits(const Fragments& fragments, bool exclusive) {
  return Operation::vectorised([=](Warp& warp) {
    require_whole_warp(warp);
    Products products{};
    for (int index = 0; index < fragments.form.b_registers(); ++index) {
      for (int half = 0; half < fragments.form.m / 8; ++half) {
        count_bits(fragments.a_core(warp, index, half), fragments.b.read(warp, index), exclusive, half, products);
      }
    }
    fragments.sums.add(warp, 0, products);
  });
}

using DoubleRow = std::array<double, kCoreWords>;

/// The `index`th pair of registers.
DoubleRow read_doubles(const Warp& warp, RegisterBlock block, int index) {
  const std::uint32_t* low = block.read(warp, 2 * index);
  const std::uint32_t* high = block.read(warp, 2 * index + 1);
  DoubleRow values;
  for (int lane = 0; lane < kCoreWords; ++lane) values[lane] = as_double(std::uint64_t{high[lane]} << 32 | low[lane]);
  return values;
}

void write_doubles(const Warp& warp, RegisterBlock block, int index, const DoubleRow& values) {
  for (int word = 0; word < 2; ++word) {
    std::uint32_t* row = block.write(warp, 2 * index + word);
    for (int lane = 0; lane < kCoreWords; ++lane)
      row[lane] = static_cast<std::uint32_t>(bits_of(values[lane]) >> (32 * word));
  }
}

/// Adds four steps of k to the even or odd columns of eight rows, each step a fused multiply-add.
void add_double_products(const DoubleRow& a, const DoubleRow& b, int parity, DoubleRow& sums) {
  for (int k = 0; k < 4; ++k) {
    for (int row = 0; row < kCoreRows; ++row) {
      for (int pair = 0; pair < 4; ++pair) {
        const double x = a[4 * row + k];
        const double y = b[4 * (2 * pair + parity) + k];
        double& sum = sums[4 * row + pair];
        sum = with_nan_from(std::fma(x, y, sum), y, sum, x);
      }
    }
  }
}

}  // namespace

Operation bind_warp_multiply(Binder& in) {
  Fragments fragments(in);
  if (fragments.form.a == MatrixType::B1) {
    in.require_one_of({"POPC"});
    return multiply_bits(fragments, in.require_one_of({"AND", "XOR"}) == 1);
  }
  fragments.sums.saturates = fragments.form.sum == MatrixType::S32 && in.take("SAT");
  if (fragments.form.sparse) return multiply_sparse(fragments, Sparsity(in, fragments.form, true));
  if (const AddWideProducts add = find_wide_products(fragments.form, widest_host_vectors()))
    return multiply_widely(fragments, add);
  return multiply_as_floats(fragments,
                            [k = fragments.form.k](const Warp&, const auto& a, const Panel& b, Products& products) {
                              multiply_panels(a, b, k, products);
                            });
}

Operation bind_double_warp_multiply(Binder& in) {
  const Fragments fragments(in);
  const auto multiply = [=, halves = fragments.form.m / 8](Warp& warp) {
    require_whole_warp(warp);
    std::array<DoubleRow, 4> sums;
    for (int part = 0; part < 2 * halves; ++part) sums[part] = read_doubles(warp, fragments.sums.addend, part);
    for (int index = 0; index < fragments.form.k / 4; ++index) {
      const DoubleRow b = read_doubles(warp, fragments.b, index);
      for (int part = 0; part < 2 * halves; ++part) {
        add_double_products(read_doubles(warp, fragments.a, index * halves + part / 2), b, part % 2, sums[part]);
      }
    }
    for (int part = 0; part < 2 * halves; ++part) write_doubles(warp, fragments.sums.result, part, sums[part]);
  };
  return with_rounding(take_rounding(in), Operation::vectorised(multiply));
}

}  // namespace warpsim::exec
