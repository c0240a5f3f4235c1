// Managed memory: faults, prefetches and advice. Times are in microseconds.
#include "probe.cuh"

constexpr size_t kSmallPage = 4 * kKiB;
constexpr cudaMemLocation kGpu{cudaMemLocationTypeDevice, 0}, kHost{cudaMemLocationTypeHost, 0};

struct Managed {
  Managed(size_t size, bool written) : bytes(size) {
    check(cudaMallocManaged(&memory, bytes));
    if (written) write();
  }
  ~Managed() { cudaFree(memory); }

  double write() const {
    return host_microseconds([&] {
      for (size_t at = 0; at < bytes; at += kSmallPage) static_cast<volatile char*>(memory)[at] = 1;
    });
  }
  double read() const {
    return host_microseconds([&] {
      for (size_t at = 0; at < bytes; at += kSmallPage) (void)+static_cast<volatile char*>(memory)[at];
    });
  }
  // The time of the call, and that until the pages have arrived.
  Figures prefetch(cudaMemLocation to) const {
    const double call = host_microseconds([&] { check(cudaMemPrefetchAsync(memory, bytes, to, 0)); });
    return {call, call + host_microseconds(cudaDeviceSynchronize)};
  }

  char* memory = nullptr;
  size_t bytes;
};

// A word a thread, as most kernels have it.
struct Add {
  float *to, *left, *right;
  __device__ unsigned operator()(unsigned thread, unsigned) const {
    to[thread] = left[thread] + right[thread];
    __threadfence();
    return 0;
  }
};

struct Sparse {
  const char* memory;
  size_t stride;
  __device__ unsigned operator()(unsigned, unsigned) const {
    return __ldcg(reinterpret_cast<const unsigned*>(memory + blockIdx.x * stride));
  }
};

__global__ void walk(const char* memory, unsigned pages, unsigned* cycles) {
  for (unsigned page = 0; page < pages; ++page)
    cycles[page] = cycles_of([=] { return __ldcg(memory + page * kSmallPage); });
}

// The numbers of the first pages that were slow to touch, each with its time.
Figures faults_among(const Figures& times) {
  constexpr double kFault = 3;
  Figures faults;
  for (size_t page = 0; page < times.size(); ++page) {
    if (times[page] > kFault) faults.insert(faults.end(), {static_cast<double>(page), times[page]});
  }
  faults.resize(48);
  return faults;
}

int main(int count, char** arguments) {
  Probes probes(count, arguments);
  auto* const cycles = reinterpret_cast<unsigned*>(device_memory(kMiB));
  char* const plain = device_memory(64 * kMiB);
  char* const pinned = pinned_memory(64 * kMiB);
  const auto read = [&](const Managed& range) { return probes.time(ReadAll{range.memory, range.bytes}); };
  const auto write = [&](const Managed& range) { return probes.time(WriteAll{range.memory, range.bytes}); };

  for (const bool written : {true, false}) {
    const std::string state = written ? "_written" : "_fresh";
    probes.run("walk" + state, [&] {
      const Managed range(8 * kMiB, written);
      walk<<<1, 1>>>(range.memory, range.bytes / kSmallPage, cycles);
      Figures times;
      for (const unsigned time : download<unsigned>(cycles, range.bytes / kSmallPage)) times.push_back(time / 1980.0);
      return faults_among(times);
    });
    for (const size_t stride : {64 * kKiB, 256 * kKiB, 2 * kMiB}) {
      for (const int places : {1, 4, 16, 64}) {
        probes.run(sized("sparse" + state, stride) + "_" + std::to_string(places), [&] {
          const Managed range(std::max(2 * kMiB, stride * places), written);
          return Figures{probes.time(Sparse{range.memory, stride}, places, 1)};
        });
      }
    }
    for (const size_t size : {4 * kKiB, 64 * kKiB, 256 * kKiB, kMiB, 4 * kMiB, 16 * kMiB, 64 * kMiB}) {
      probes.run(sized("read" + state, size), [&] {
        const Managed range(size, written);
        return Figures{read(range), read(range), range.read(), read(range), range.write(), write(range)};
      });
      probes.run(sized("bump" + state, size), [&] {
        const Managed range(size, written);
        auto* const words = reinterpret_cast<float*>(range.memory);
        return Figures{probes.time(Add{words, words, words}, size / 1024, 256)};
      });
      probes.run(sized("add" + state, size), [&] {
        const Managed to(size, false), left(size, written), right(size, written);
        const auto words = [](const Managed& range) { return reinterpret_cast<float*>(range.memory); };
        return Figures{probes.time(Add{words(to), words(left), words(right)}, size / 1024, 256)};
      });
      probes.run(sized("prefetch" + state, size), [&] {
        const Managed range(size, written);
        Figures figures = range.prefetch(kGpu);
        figures.push_back(read(range));
        for (const cudaMemLocation to : {kGpu, kHost}) figures.push_back(range.prefetch(to)[1]);
        figures.push_back(range.write());
        figures.push_back(range.prefetch(kGpu)[1]);
        figures.push_back(range.prefetch(kHost)[1]);
        return figures;
      });
    }
  }

  probes.run("host_walk", [&] {
    const Managed range(4 * kMiB, true);
    write(range);
    Figures times;
    for (size_t at = 0; at < range.bytes; at += kSmallPage) {
      times.push_back(host_microseconds([&] { static_cast<volatile char*>(range.memory)[at] = 1; }));
    }
    return faults_among(times);
  });
  probes.run("host_first_write_16m", [&] { return Figures{Managed(16 * kMiB, false).write()}; });
  probes.run("host_takes_one_page", [&] {
    const Managed range(4 * kMiB, true);
    write(range);
    return Figures{host_microseconds([&] { *static_cast<volatile char*>(range.memory) = 1; }), read(range)};
  });

  const auto advised = [&](const std::string& name, cudaMemoryAdvise advice, cudaMemLocation where) {
    for (const bool written : {true, false}) {
      probes.run("advised_" + name + (written ? "_written" : "_fresh"), [&] {
        const Managed range(4 * kMiB, false);
        check(cudaMemAdvise(range.memory, range.bytes, advice, where));
        if (written) range.write();
        return Figures{read(range), read(range),  range.read(), read(range), range.write(),
                       read(range), write(range), write(range), range.read()};
      });
    }
  };
  advised("read_mostly", cudaMemAdviseSetReadMostly, kGpu);
  advised("prefers_host", cudaMemAdviseSetPreferredLocation, kHost);
  advised("prefers_gpu", cudaMemAdviseSetPreferredLocation, kGpu);
  advised("accessed_by", cudaMemAdviseSetAccessedBy, kGpu);

  // An operation's time, and that of a kernel after it, on pages that are fresh, on the host, and on the GPU.
  const auto after = [&](const std::string& name, auto operation) {
    probes.run("after_" + name, [&] {
      Figures figures;
      for (int state = 0; state < 3; ++state) {
        const Managed range(4 * kMiB, state > 0);
        if (state == 2) write(range);
        figures.push_back(host_microseconds([&] { operation(range), cudaDeviceSynchronize(); }));
        figures.push_back(read(range));
      }
      return figures;
    });
  };
  after("memset", [&](const Managed& range) { cudaMemset(range.memory, 0, range.bytes); });
  after("upload", [&](const Managed& range) { cudaMemcpy(range.memory, pinned, range.bytes, cudaMemcpyDefault); });
  after("download", [&](const Managed& range) { cudaMemcpy(pinned, range.memory, range.bytes, cudaMemcpyDefault); });
  after("copy_to", [&](const Managed& range) { cudaMemcpy(range.memory, plain, range.bytes, cudaMemcpyDefault); });
}
