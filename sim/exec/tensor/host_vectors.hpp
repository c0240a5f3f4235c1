#pragma once

#include <cstdint>

namespace warpsim::exec {

/// The kinds of host that tensor instructions have code for. Each can run the code of those before it.
enum class HostVectors : std::uint8_t {
  Plain,
  Avx2,
  Avx512,
  Avx512Popcount,  ///< with VPOPCNTDQ and VBMI, as from Ice Lake and Zen 4 on
};

HostVectors widest_host_vectors();

}  // namespace warpsim::exec
