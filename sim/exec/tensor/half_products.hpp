#pragma once

#include "exec/tensor/wide_products.hpp"

namespace warpsim::exec {

/// For a dense form of 16 rows in fp16 or bf16, with HostVectors::Avx2.
AddWideProducts half_products_for(const MatrixForm& form);

}  // namespace warpsim::exec
