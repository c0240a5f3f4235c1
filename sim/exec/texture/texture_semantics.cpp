#include "exec/binder.hpp"

namespace warpsim::exec {

std::span<const Semantics> texture_semantics() { return {}; }

}  // namespace warpsim::exec
