#pragma once

#include <compare>
#include <memory>
#include <string>
#include <vector>

namespace warpsim {

/// Where in a program a launch or a transfer comes from. What is not known is empty.
struct Origin {
  /// The outermost PyTorch operator, a node of autograd, or the compiler whose kernel it is.
  std::string framework_operator;
  /// The innermost torch.nn.Module, by its path from the outermost.
  std::string module;
  /// "train.py:12", the innermost outside installed packages.
  std::string line;
  std::string line_text;
  /// The NVTX ranges that its thread has open, the outermost first.
  std::vector<std::string> ranges;

  friend auto operator<=>(const Origin&, const Origin&) = default;
};

/// Null for none.
using SharedOrigin = std::shared_ptr<const Origin>;

}  // namespace warpsim
