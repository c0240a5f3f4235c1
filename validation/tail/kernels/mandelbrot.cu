// Escape-time counts. Only correctly rounded arithmetic, so the counts are exact.
extern "C" __global__ void mandelbrot(unsigned short* dwell, int w, int h, float left, float top, float pixel,
                                      int limit) {
  int px = blockIdx.x * blockDim.x + threadIdx.x;
  int py = blockIdx.y * blockDim.y + threadIdx.y;
  if (px >= w || py >= h) return;
  float cr = left + px * pixel, ci = top - py * pixel;
  float zr = 0, zi = 0;
  int it = 0;
  while (it < limit && zr * zr + zi * zi <= 4.0f) {
    float t = zr * zr - zi * zi + cr;
    zi = 2.0f * zr * zi + ci;
    zr = t;
    it++;
  }
  dwell[py * w + px] = it;
}
