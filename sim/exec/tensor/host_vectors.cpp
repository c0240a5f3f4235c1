#include "exec/tensor/host_vectors.hpp"

#include "support/host_vectors.hpp"

namespace warpsim::exec {

HostVectors widest_host_vectors() {
  if (!host_has_vector_units()) return HostVectors::Plain;
#ifdef __x86_64__
  if (host_has_widest_vectors()) {
    const bool counts_bits = __builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("avx512vbmi");
    return counts_bits ? HostVectors::Avx512Popcount : HostVectors::Avx512;
  }
#endif
  return HostVectors::Avx2;
}

}  // namespace warpsim::exec
