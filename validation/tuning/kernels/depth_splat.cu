// Projects points onto a screen, where each pixel of a 2 x 2 patch keeps the nearest one's depth and number.
extern "C" __global__ void depth_splat(const int* points, int count, unsigned long long* nearest, int width,
                                       int height) {
  const int point = blockIdx.x * blockDim.x + threadIdx.x;
  if (point >= count) return;
  const int depth = 1024 + points[3 * point + 2];
  const int x = width / 2 + (points[3 * point] - 2048) * 512 / depth;
  const int y = height / 2 + (points[3 * point + 1] - 2048) * 512 / depth;
  if (x < 0 || y < 0 || x + 1 >= width || y + 1 >= height) return;
  const unsigned long long claim = static_cast<unsigned long long>(8192 - depth) << 32 | point;
  for (int corner = 0; corner < 4; ++corner) atomicMax(&nearest[(y + corner / 2) * width + x + corner % 2], claim);
}
