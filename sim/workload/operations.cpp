#include "workload/operations.hpp"

#include <fmt/format.h>

#include "gpu/gpcs.hpp"
#include "gpu/occupancy.hpp"
#include "support/quantity_text.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {

int check_device_launch(const GpuConfig& gpu, const Launch& launch) {
  const int resident = resident_blocks(
      gpu, launch.shape,
      check_launch(gpu, *launch.kernel->program(), launch.shape, launch.carve_out_percent).blocks_per_sm);
  if (launch.cooperative && launch.shape.grid.volume() > resident) {
    throw InputError(fmt::format("a cooperative launch's {} blocks must all be resident at once, but {} holds only {}",
                                 with_commas(launch.shape.grid.volume()), gpu.name, with_commas(resident)));
  }
  return resident;
}

}  // namespace warpsim
