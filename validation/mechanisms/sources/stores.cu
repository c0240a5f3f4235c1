// The write buffer: how many lines it holds, when it empties, and what the L1 keeps of partial stores.
#include "probe.cuh"

/// Each of `Lanes` lanes stores `Fields` words of its own record, one after another.
template <int Fields, int RecordWords, int Lanes, int Warps>
__global__ void fields(int* records, int laps) {
  if (lane() >= Lanes) return;
#pragma unroll 1
  for (int lap = 0; lap < laps; ++lap) {
    int* record = records + (size_t(lap) * gridDim.x * blockDim.x + global_thread()) * RecordWords;
#pragma unroll
    for (int field = 0; field < Fields; ++field) store(record + field, lap);
  }
}

/// Stores of a loop are too far apart to merge.
__global__ void one_line_again(int* line, int laps) {
#pragma unroll 1
  for (int lap = 0; lap < laps; ++lap) store(line + threadIdx.x, lap);
}

/// Stores every other word, and loads those (0) or the others (1).
template <int Offset>
__global__ void load_after_store(int* words, int zero) {
  store(words + 2 * global_thread(), zero);
  keep(load(words + 2 * global_thread() + Offset + zero), words);
}

template <int Flags>
__global__ void raise_flags(int* flags, const int* values, int laps) {
#pragma unroll 1
  for (int lap = 0; lap < laps; ++lap) {
    if (values[global_thread() + lap] == 0) flags[blockIdx.x % Flags * 1024] = 1;
  }
}

template <int Fields, int RecordWords, int Lanes, int Warps>
void run_fields(int* memory, int laps) {
  constexpr int kThreads = Warps > 32 ? 1024 : 32 * Warps;
  fields<Fields, RecordWords, Lanes, Warps><<<32 * Warps / kThreads, kThreads>>>(memory, laps);
}

int main() {
  int* memory = zeros<int>(8 << 20);
  run_fields<8, 32, 28, 1>(memory, 64);
  run_fields<8, 32, 30, 1>(memory, 64);
  run_fields<4, 4, 32, 4>(memory, 64);
  run_fields<8, 8, 32, 8>(memory, 16);
  run_fields<2, 2, 32, 32>(memory, 32);
  run_fields<2, 2, 32, 64 * kSms>(memory, 4);
  run_fields<4, 4, 32, 64 * kSms>(memory, 2);
  run_fields<8, 8, 32, 64 * kSms>(memory, 1);
  one_line_again<<<1, 32>>>(memory, 1000);
  load_after_store<0><<<kSms, 1024>>>(memory, 0);
  load_after_store<1><<<kSms, 1024>>>(memory, 0);
  const int* values = zeros<int>(1 << 16);
  raise_flags<1><<<128, 256>>>(memory, values, 24);
  raise_flags<128><<<128, 256>>>(memory, values, 24);
  return finish();
}
