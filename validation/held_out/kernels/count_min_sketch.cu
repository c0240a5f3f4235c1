// A count-min sketch of a stream of keys: each key adds one to a counter in every row, and sets a bit in a filter.
extern "C" __global__ void count_min_sketch(const unsigned* keys, int count, unsigned* counters, int rows,
                                            unsigned columns, unsigned* filter, unsigned filter_bits) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    // The product of two makes small keys common, as words are.
    unsigned hash = (keys[i] & 0xfffU) * (keys[i] >> 12);
    for (int row = 0; row < rows; ++row) {
      hash = (hash ^ hash >> 15) * 0x2c1b3c6dU + row;
      atomicAdd(&counters[row * columns + __umulhi(hash, columns)], 1U);
    }
    const unsigned place = __umulhi(hash * 0x297a2d39U, filter_bits);
    atomicOr(&filter[place / 32], 1U << place % 32);
  }
}
