#include "cuda/calls.hpp"

namespace warpsim::cuda {

void add_texture_calls(CallTable& /*calls*/) {}

}  // namespace warpsim::cuda
