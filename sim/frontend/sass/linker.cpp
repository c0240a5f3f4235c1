#include "frontend/sass/linker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "frontend/sass/scanner.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::sass {
namespace {

/// The compiler's stack size leaves out recursion and alloca. Without calls that have frames, or alloca, the stack
/// pointer is written at most twice: it is loaded, and the kernel's frame is taken off.
bool stack_may_grow(const std::vector<ListedInstruction>& code) {
  return std::ranges::count_if(code, [](const ListedInstruction& instruction) {
           Scanner words(instruction.text);
           if (words.word().starts_with('@')) words.word();
           return words.word() == "R1,";
         }) > 2;
}

/// "CALL.ABS.NOINC R8"
bool calls_through_pointer(const ListedInstruction& instruction) {
  return instruction.text.find("CALL.ABS") != std::string::npos && instruction.text.find("`(") == std::string::npos;
}

class KernelLinker {
 public:
  KernelLinker(const Disassembly& disassembly, ListedKernel kernel)
      : disassembly_(disassembly), kernel_(std::move(kernel)) {
    place(kernel_.program.symbol, 0);
  }

  /// Puts a function at an address past the code so far.
  void place(std::string_view function, std::uint64_t address) {
    if (!disassembly_.labels.contains(function)) {
      throw InputError(fmt::format("nvdisasm printed no code for {}", function));
    }
    kernel_.code.resize(std::max<std::size_t>(address / kInstructionBytes, kernel_.code.size()), {"NOP"});
    address_of(function);
  }

  [[nodiscard]] bool holds(std::string_view function) const {
    const auto label = disassembly_.labels.find(function);
    return label != disassembly_.labels.end() && section_starts_.contains(label->second.section);
  }

  /// Adds the label's section to the code if it is not there yet.
  std::uint64_t address_of(std::string_view label) {
    const Disassembly::Label& named = disassembly_.labels.find(label)->second;
    const auto [start, is_new] = section_starts_.try_emplace(named.section, kernel_.code.size() * kInstructionBytes);
    if (is_new) {
      const std::vector<ListedInstruction>& section = disassembly_.sections[named.section];
      kernel_.code.insert(kernel_.code.end(), section.begin(), section.end());
    }
    return start->second + named.offset;
  }

  ListedKernel finish() {
    // NOLINTNEXTLINE(modernize-loop-convert): resolving a call makes the code longer
    for (std::size_t i = 0; i < kernel_.code.size(); ++i) {
      std::string text = resolve_address_half(resolve_target(kernel_.code[i].text));
      kernel_.code[i].text = std::move(text);
      renumber_file(kernel_.code[i].source);
    }
    while (!kernel_.code.empty() && kernel_.code.back().text == "NOP") kernel_.code.pop_back();
    if (stack_may_grow(kernel_.code)) kernel_.program.local_per_thread += kDriverStack;
    return std::move(kernel_);
  }

 private:
  /// "BRA `(.L_x_3)". The driver's functions, such as vprintf, keep their names.
  std::string resolve_target(std::string text) {
    const std::size_t start = text.find("`(");
    if (start == std::string::npos) return text;
    Scanner rest(std::string_view(text).substr(start + 2));
    const std::string_view name = rest.until(")");
    if (!disassembly_.labels.contains(name)) return text;
    return fmt::format("{}`({}{:04x}){}", text.substr(0, start), kLabelPrefix, address_of(name), rest.rest());
  }

  /// Debug builds move code addresses as immediates that the loader patches: "MOV R20, 32@lo((f + .L_x_0@srel))".
  /// The addresses of variables are left to the loader.
  std::string resolve_address_half(std::string text) {
    const std::size_t start = text.find("32@");
    if (start == std::string::npos) return text;
    Scanner operand(std::string_view(text).substr(start + 3));
    const bool is_high = operand.until("(") == "hi";
    operand.skip("(");
    Scanner sum(operand.until(")"));
    operand.skip(")");
    const std::string_view symbol = sum.until(" + ");
    if (!disassembly_.labels.contains(symbol)) return text;
    const std::string_view term = sum.until("@srel");
    const std::uint64_t address =
        disassembly_.labels.contains(term) ? address_of(term) : address_of(symbol) + parse_unsigned(term).value_or(0);
    return fmt::format("{}{:#x}{}", text.substr(0, start), is_high ? 0 : address, operand.rest());
  }

  /// The kernel lists only the files that it uses.
  void renumber_file(SourceLocation& location) {
    if (location.file < 0) return;
    std::vector<SourceFile>& files = kernel_.program.files;
    const auto [number, is_new] = file_numbers_.try_emplace(location.file, static_cast<int>(files.size()));
    if (is_new) files.push_back({disassembly_.files[static_cast<std::size_t>(location.file)]});
    location.file = number->second;
  }

  const Disassembly& disassembly_;
  ListedKernel kernel_;
  std::map<std::size_t, std::uint64_t> section_starts_;
  std::map<int, int> file_numbers_;
};

}  // namespace

ListedKernel link_kernel(const Cubin& cubin, const Disassembly& disassembly, const std::string& symbol) {
  KernelLinker alone(disassembly, cubin.describe(symbol));
  ListedKernel kernel = alone.finish();
  const auto shared = cubin.shared_functions();
  const auto is_held = [&](const auto& function) { return alone.holds(function.second); };
  if (std::ranges::none_of(kernel.code, calls_through_pointer) && std::ranges::none_of(shared, is_held)) return kernel;

  KernelLinker with_pointers(disassembly, cubin.describe(symbol));
  for (const auto& [address, function] : shared) with_pointers.place(function, address);
  return with_pointers.finish();
}

}  // namespace warpsim::sass
