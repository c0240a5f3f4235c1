#include "frontend/synthetic/cuda/cuda_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "frontend/synthetic/cuda/expressions.hpp"
#include "frontend/synthetic/cuda/prelude.hpp"
#include "frontend/synthetic/language/syntax.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

std::string qualified_type(const Declaration& declaration, Type type) {
  return fmt::format("{}{}{}", declaration.is_const ? "const " : "", declaration.is_volatile ? "volatile " : "",
                     cuda_type_name(type));
}

class CudaWriter {
 public:
  CudaWriter(const Parameters& constants, const Dim3& block) : constants_(constants), expressions_(constants, block) {}

  std::string parameter_list(const Block& parameters) {
    std::vector<std::string> list;
    for (const Statement& statement : parameters) {
      const Declaration& parameter = statement.declaration;
      const Type type = parameter.type.value_or(kInt);
      const bool is_apart = parameter.is_pointer && (parameter.is_const || parameter.is_restrict);
      list.push_back(fmt::format("{}{}{} {}", qualified_type(parameter, type), parameter.is_pointer ? "*" : "",
                                 is_apart ? " __restrict__" : "",
                                 expressions_.declare(parameter.name, type, parameter.is_pointer ? 1 : 0)));
    }
    return fmt::format("{}", fmt::join(list, ", "));
  }

  std::string body(const Block& block) && {
    write_block(block);
    return std::move(text_);
  }

 private:
  void line(std::string_view text) { text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, text); }

  void write_block(const Block& block) {
    const std::size_t scope = expressions_.open_scope();
    ++depth_;
    for (const Statement& statement : block) write(statement);
    --depth_;
    expressions_.close_scope(scope);
  }

  void write(const Statement& statement) {
    if (statement.kind == Statement::Kind::If) return write_if(statement);
    if (statement.kind == Statement::Kind::Loop) return write_loop(statement);
    line(simple(statement) + ";");
  }

  std::string simple(const Statement& statement) {
    try {
      if (statement.kind == Statement::Kind::Declare) return declaration(statement.declaration);
      if (statement.kind == Statement::Kind::Assign) return assignment(statement);
      if (statement.kind == Statement::Kind::Call) return expressions_.translate(statement.value).text;
    } catch (const InputError& error) {
      fail_in(statement.source, statement.column, error.what());
    }
    if (statement.kind == Statement::Kind::Return) return "return";
    return statement.kind == Statement::Kind::Break ? "break" : "continue";
  }

  [[nodiscard]] std::string condition(const Statement& statement) const {
    return coerced(expressions_.translate(statement.value), kBool).text;
  }

  void write_if(const Statement& branch) {
    // The arm that is not taken need not make sense with these parameters.
    if (const auto known = expressions_.constant(branch.value)) {
      line("{");
      write_block(to_real(*known) != 0 ? branch.body : branch.otherwise);
    } else {
      line(fmt::format("if ({}) {{", condition(branch)));
      write_block(branch.body);
      if (!branch.otherwise.empty()) line("} else {");
      write_block(branch.otherwise);
    }
    line("}");
  }

  void write_loop(const Statement& loop) {
    const std::size_t scope = expressions_.open_scope();
    const bool starts_apart = loop.start.size() > 1;
    if (starts_apart) {
      line("{");
      for (const Statement& statement : loop.start) write(statement);
    }
    const std::string start = loop.start.size() == 1 ? simple(loop.start[0]) : "";
    std::vector<std::string> steps(loop.step.size());
    std::ranges::transform(loop.step, steps.begin(), [this](const Statement& step) { return simple(step); });
    line("#pragma unroll" + unroll_count(loop.unroll));
    line(fmt::format("for ({}; {}; {}) {{", start, condition(loop), fmt::join(steps, ", ")));
    write_block(loop.body);
    line(starts_apart ? "}}" : "}");
    expressions_.close_scope(scope);
  }

  /// Loops are unrolled only on request.
  [[nodiscard]] std::string unroll_count(const std::optional<JsonInput>& unroll) const {
    if (unroll && !unroll->is_boolean()) return fmt::format(" {}", evaluate_integer(*unroll, constants_, 1, INT32_MAX));
    return unroll && unroll->boolean() ? "" : " 1";
  }

  [[nodiscard]] std::string assignment(const Statement& statement) const {
    const CudaTerm target = expressions_.translate(statement.target);
    CudaTerm value = expressions_.translate(statement.value);
    if (!statement.operation.empty()) {
      if (const Type type = common_type(std::array{target, value});
          is_plain_c_type(type) && is_plain_c_type(target.type)) {
        return fmt::format("{} {}= {}", target.text, statement.operation, coerced(value, type).text);
      }
      value = cuda_binary(statement.operation, target, value);
    }
    return fmt::format("{} = {}", target.text, coerced(value, target.type).text);
  }

  std::string declaration(const Declaration& declared) {
    std::vector<CudaTerm> values(declared.values.size());
    std::ranges::transform(declared.values, values.begin(),
                           [this](const Expression& value) { return expressions_.translate(value); });
    if (!values.empty() && values[0].dimensions > 0) return pointer_declaration(declared, values[0]);
    const Type type = declared.type ? *declared.type : values[0].type;
    if (!declared.extents.empty() || declared.is_shared) return array_declaration(declared, type, values);

    std::string value = values.empty() ? "{}" : coerced(values[0], type).text;
    if (declared.has_braces && type.is_vector()) {
      values.resize(type.count, integer_term(kInt, 0));
      value = list_of(values, type.scalar());
    }
    return fmt::format("{} {} = {}", cuda_type_name(type), expressions_.declare(declared.name, type, 0), value);
  }

  std::string pointer_declaration(const Declaration& declared, const CudaTerm& value) {
    const int dimensions = declared.is_pointer ? 1 : value.dimensions;
    const std::string name = expressions_.declare(declared.name, value.type, dimensions);
    if (dimensions == value.dimensions && !declared.is_volatile) return fmt::format("auto* {} = {}", name, value.text);
    return fmt::format("auto* {} = ({}*){}", name, qualified_type(declared, value.type), value.operand());
  }

  std::string array_declaration(const Declaration& declared, Type type, const std::vector<CudaTerm>& values) {
    std::string extents;
    for (const Expression& extent : declared.extents) extents += "[" + expressions_.translate(extent).text + "]";
    const std::string element = cuda_type_name(type);
    const std::string name = expressions_.declare(declared.name, type, static_cast<int>(declared.extents.size()));
    std::string head = fmt::format("__align__(16) {}{}{} {}{}", declared.is_shared ? "__shared__ " : "",
                                   declared.is_volatile ? "volatile " : "", element, name, extents);
    if (declared.is_shared) return head;
    if (declared.has_braces || values.empty()) return head + " = " + list_of(values, type);
    return fmt::format("{0}; fill_array(({1}*){2}, sizeof {2} / sizeof({1}), {3})", head, element, name,
                       converted(values[0], type).text);
  }

  static std::string list_of(const std::vector<CudaTerm>& values, Type type) {
    std::vector<std::string> texts(values.size());
    std::ranges::transform(values, texts.begin(), [&](const CudaTerm& value) { return converted(value, type).text; });
    return fmt::format("{{{}}}", fmt::join(texts, ", "));
  }

  const Parameters& constants_;
  CudaExpressions expressions_;
  std::string text_;
  int depth_ = 0;
};

std::string cuda_kernel(const CudaRequest& request, const Parameters& parameters) {
  const auto& [name, definition, block] = request;
  if (definition.find("trace")) definition.fail("a trace computes nothing, so it has no form in CUDA");
  const ParsedKernel parsed = parse_kernel(definition);
  // nvcc takes only one of these.
  const std::string limit =
      parsed.max_registers ? fmt::format("__maxnreg__({})", evaluate_integer(*parsed.max_registers, parameters, 1, 255))
                           : fmt::format("__launch_bounds__({})", block.volume());
  std::string symbol = fmt::format("kernel_{}_{}x{}x{}", name, block.x, block.y, block.z);
  std::ranges::replace_if(symbol, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  CudaWriter writer(parameters, block);
  const std::string list = writer.parameter_list(parsed.parameters);
  return fmt::format("\nextern \"C\" __global__ void {}\n{}({}) {{\n{}}}\n", limit, symbol, list,
                     std::move(writer).body(parsed.body));
}

}  // namespace
}  // namespace warpsim::synthetic

namespace warpsim {

std::string synthetic_kernels_as_cuda(const std::vector<CudaRequest>& kernels, const Parameters& parameters) {
  std::string code;
  for (const CudaRequest& kernel : kernels) code += synthetic::cuda_kernel(kernel, parameters);
  return synthetic::cuda_prelude(code) + code;
}

}  // namespace warpsim
