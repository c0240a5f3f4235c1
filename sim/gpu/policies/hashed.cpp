#include "gpu/policies/hashed.hpp"

namespace warpsim {

void register_hashed(PolicyRegistry& registry) {
  registry.add<AddressHash, HashedStripes>(
      {"hashed", "Rotates each stripe by a hash of its address, so that every stride spreads over all targets."});
}

}  // namespace warpsim
