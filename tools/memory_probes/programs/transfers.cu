// What copies and memsets leave in the L2, and how they share DRAM with a kernel.
#include <functional>

#include "probe.cuh"

constexpr int kSamples = 1024, kParts = 8;

// One thread times a load of lines all over the buffer, and then an atomic that hits, which tells the line's home.
__global__ void sample(char* memory, size_t bytes, unsigned* cycles) {
  __shared__ unsigned kept[2 * kSamples];
  const size_t step = max(size_t{1}, bytes / kLine / kSamples);
  const auto word = [&](int index) {
    return reinterpret_cast<unsigned*>(memory + (index * step + mix(index) % step) * kLine % bytes);
  };
  for (int index = 0; index < kSamples; ++index) {
    unsigned* const address = word(index);
    kept[2 * index] = cycles_of([=] { return __ldcg(address); });
  }
  for (int index = 0; index < kSamples; ++index) {
    unsigned* const address = word(index);
    for (int lap = 0; lap < 2; ++lap) kept[2 * index + 1] = cycles_of([=] { return atomicOr(address, 0); });
  }
  for (int index = 0; index < 2 * kSamples; ++index) cycles[index] = kept[index];
}

// The percentage of each eighth of the buffer that the L2 held; then that of far lines with a copy on the near side.
Figures residency(char* memory, size_t bytes, unsigned* cycles) {
  constexpr unsigned kSlack = 90, kNearHit = 370, kFarHome = 420;
  sample<<<1, 1>>>(memory, bytes, cycles);
  const auto times = download<unsigned>(cycles, 2 * kSamples);
  Figures figures(kParts + 1);
  int far = 0;
  for (int index = 0; index < kSamples; ++index) {
    const unsigned load = times[2 * index], atomic = times[2 * index + 1];
    if (load < atomic + kSlack) figures[index * kParts / kSamples] += 100.0 * kParts / kSamples;
    far += atomic > kFarHome;
    figures[kParts] += atomic > kFarHome && load < kNearHit;
  }
  figures[kParts] *= 100.0 / std::max(far, 1);
  return figures;
}

// What a program's first kernel finds. Each of these means something only as the first work of its process.
void probe_first_uploads(Probes& probes, unsigned* cycles) {
  for (const size_t size : {kMiB, 4 * kMiB, 16 * kMiB, 32 * kMiB, 64 * kMiB}) {
    const auto uploaded = [size] {
      const std::vector<char> contents(size / 2);
      char* const memory = device_memory(size);
      for (char* half : {memory, memory + size / 2}) cudaMemcpy(half, contents.data(), size / 2, cudaMemcpyDefault);
      return memory;
    };
    probes.run(sized("first_held", size), [&] { return residency(uploaded(), size, cycles); });
    probes.run(sized("first_read", size), [&] { return Figures{probes.time(ReadAll{uploaded(), size})}; });
  }
}

int main(int count, char** arguments) {
  Probes probes(count, arguments);
  auto* const cycles = reinterpret_cast<unsigned*>(device_memory(kMiB));
  probe_first_uploads(probes, cycles);
  constexpr size_t kLargest = 256 * kMiB, kFlush = 128 * kMiB;
  char* const buffer = device_memory(kLargest);
  char* const other = device_memory(kLargest);
  char* const flush = device_memory(kFlush);
  char* const pinned = pinned_memory(kLargest);
  std::vector<char> pageable(kLargest);
  const auto empty_l2 = [&] { probes.time(ReadAll{flush, kFlush}); };

  using Operation = std::function<void(char*, size_t)>;
  const auto copy = [](void* to, const void* from, size_t size) { cudaMemcpy(to, from, size, cudaMemcpyDefault); };
  const std::vector<std::pair<std::string, Operation>> operations = {
      {"nothing", [](char*, size_t) {}},
      {"kernel_read", [&](char* at, size_t size) { probes.launch(ReadAll{at, size}); }},
      {"kernel_write", [&](char* at, size_t size) { probes.launch(WriteAll{at, size}); }},
      {"pinned_upload", [&](char* at, size_t size) { copy(at, pinned, size); }},
      {"pageable_upload", [&](char* at, size_t size) { copy(at, pageable.data(), size); }},
      {"download", [&](char* at, size_t size) { copy(pinned, at, size); }},
      {"copy_to", [&](char* at, size_t size) { copy(at, at == other ? buffer + kLargest - size : other, size); }},
      {"copy_from", [&](char* at, size_t size) { copy(other, at, size); }},
      {"memset", [](char* at, size_t size) { cudaMemset(at, 0, size); }}};

  for (const auto& [name, operation] : operations) {
    for (const size_t size :
         {128 * kKiB, kMiB, 8 * kMiB, 16 * kMiB, 24 * kMiB, 32 * kMiB, 48 * kMiB, 64 * kMiB, kLargest}) {
      const auto after_operation = [&] {
        empty_l2();
        operation(buffer, size);
        check(cudaDeviceSynchronize());
      };
      probes.run(sized("held_after_" + name, size), [&] { return after_operation(), residency(buffer, size, cycles); });
      probes.run(sized("read_after_" + name, size),
                 [&] { return after_operation(), Figures{probes.time(ReadAll{buffer, size})}; });
      // Dirty lines slow the reads that evict them.
      probes.run(sized("evict_after_" + name, size),
                 [&] { return after_operation(), Figures{probes.time(ReadAll{flush, 48 * kMiB})}; });
      if (name == "copy_from") continue;
      probes.run(sized("bystander_of_" + name, size), [&] {
        empty_l2();
        probes.time(ReadAll{buffer, 4 * kMiB});
        operation(other, size);
        return residency(buffer, 4 * kMiB, cycles);
      });
    }
    probes.run("held_after_read_and_" + name, [&] {
      empty_l2();
      probes.time(ReadAll{buffer, 4 * kMiB});
      operation(buffer, 4 * kMiB);
      return residency(buffer, 4 * kMiB, cycles);
    });
  }

  // Whether an upload's lines are the first to go, unless a kernel has used them; and whether it takes freed lines.
  for (const bool used : {false, true}) {
    for (const size_t size : {kMiB, 4 * kMiB, 16 * kMiB}) {
      const std::string state = used ? "used_upload" : "upload";
      const auto followed_by = [&](auto work) {
        empty_l2();
        copy(buffer, pinned, kMiB);
        if (used) probes.time(ReadAll{buffer, kMiB});
        work();
        return residency(buffer, kMiB, cycles);
      };
      probes.run(sized(state + "_then_read", size),
                 [&] { return followed_by([&] { probes.time(ReadAll{other, size}); }); });
      probes.run(sized(state + "_then_upload", size), [&] { return followed_by([&] { copy(other, pinned, size); }); });
    }
  }
  probes.run("upload_into_stale_copies", [&] {
    probes.time(ReadAll{flush, kFlush});
    copy(flush + kFlush - 32 * kMiB, pinned, 32 * kMiB);
    copy(buffer, pinned, 16 * kMiB);
    return residency(buffer, 16 * kMiB, cycles);
  });

  // The kernel's time and the copy's, in microseconds. The kernel leaves room on the SMs.
  cudaStream_t streams[2];
  cudaEvent_t events[2];
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  for (cudaEvent_t& event : events) cudaEventCreate(&event);
  char* const large = device_memory(4 * kGiB);
  const std::vector<std::pair<std::string, std::function<void()>>> rivals = {
      {"nothing", [] {}},
      {"upload", [&] { cudaMemcpyAsync(buffer, pinned, 32 * kMiB, cudaMemcpyDefault, streams[1]); }},
      {"download", [&] { cudaMemcpyAsync(pinned, buffer, 32 * kMiB, cudaMemcpyDefault, streams[1]); }},
      {"copy", [&] { cudaMemcpyAsync(buffer, other, kLargest, cudaMemcpyDefault, streams[1]); }},
      {"memset", [&] { cudaMemsetAsync(buffer, 0, kLargest, streams[1]); }}};
  for (const auto& [name, rival] : rivals) {
    for (const int blocks : {0, 132, 264}) {
      probes.run("race_" + name + "_" + std::to_string(blocks) + "_blocks", [&] {
        if (blocks > 0) probes.launch(ReadAll{large, 4 * kGiB}, blocks, 1024, streams[0]);
        cudaEventRecord(events[0], streams[1]);
        rival();
        cudaEventRecord(events[1], streams[1]);
        check(cudaDeviceSynchronize());
        float milliseconds = 0;
        cudaEventElapsedTime(&milliseconds, events[0], events[1]);
        return Figures{blocks > 0 ? probes.kernel_microseconds() : 0, milliseconds * 1e3};
      });
    }
  }
}
