"""A numba-cuda kernel with shared memory and atomics."""

import numpy as np
from numba import cuda, int32


@cuda.jit
def histogram(values, counts):
    own = cuda.shared.array(64, int32)
    own[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(own, values[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(counts, cuda.threadIdx.x, own[cuda.threadIdx.x])


values = np.random.default_rng(0).integers(64, size=50_000, dtype=np.int32)
counts = cuda.to_device(np.zeros(64, np.int32))
histogram[264, 64](cuda.to_device(values), counts)
assert (counts.copy_to_host() == np.bincount(values)).all()
