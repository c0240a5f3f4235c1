// A hundred kernels, launched in each way that CUDA has of ordering them. With the argument "cupti", CUPTI's activity
// records give their durations and the gaps between them; without, no profiler is attached and kernels read the clock.
#include <cupti.h>

#include "timing.cuh"

constexpr int kKernels = 100;
constexpr unsigned kLongKernel = 2000 * kMicrosecond;

struct Interval {
  unsigned long long start, end;
};

bool traced;
std::vector<Interval> activity;
cudaStream_t streams[2];
cudaEvent_t handed_over;
Interval* stamps;
int* counter;

__global__ void tiny(int* count) {
  cudaGridDependencySynchronize();
  if (threadIdx.x == 0) ++*count;
}

__global__ void stamped(Interval* interval, unsigned nanoseconds, bool trigger_early) {
  if (trigger_early) cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  const unsigned long long start = global_timer();
  unsigned long long end = start;
  while (end - start < nanoseconds) end = global_timer();
  *interval = {start, end};
}

void trace_kernels() {
  constexpr size_t kBufferBytes = 1 << 20;
  cuptiActivityRegisterCallbacks(
      [](uint8_t** buffer, size_t* bytes, size_t* most_records) {
        *buffer = static_cast<uint8_t*>(malloc(kBufferBytes));
        *bytes = kBufferBytes;
        *most_records = 0;
      },
      [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t valid) {
        for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, valid, &record) == CUPTI_SUCCESS;) {
          const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel10*>(record);
          if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) activity.push_back({kernel->start, kernel->end});
        }
        free(buffer);
      });
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

// Of the last run's kernels.
void report_intervals(const std::string& name, std::vector<Interval> intervals) {
  std::sort(intervals.begin(), intervals.end(), [](Interval a, Interval b) { return a.start < b.start; });
  std::vector<double> durations, gaps;
  for (size_t i = intervals.size() - kKernels + 1; i < intervals.size(); ++i) {
    durations.push_back((intervals[i].end - intervals[i].start) / 1e3);
    gaps.push_back(static_cast<long long>(intervals[i].start - intervals[i - 1].end) / 1e3);
  }
  report(name + "/duration", durations);
  report(name + "/gap", gaps);
}

enum Body { kEmpty, kTiny, kFiveMicroseconds };
enum Dependence { kOrdinary, kProgrammatic, kTriggeredEarly };

void launch(Body body, int index, cudaStream_t stream, Dependence dependence = kOrdinary) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 32, 0, stream, &attribute, dependence != kOrdinary};
  if (body == kEmpty) cudaLaunchKernelEx(&config, empty);
  if (body == kTiny) cudaLaunchKernelEx(&config, tiny, counter);
  if (body == kFiveMicroseconds) {
    cudaLaunchKernelEx(&config, stamped, stamps + index, 5 * kMicrosecond, dependence == kTriggeredEarly);
  }
}

void hand_over(cudaStream_t from, cudaStream_t to) {
  cudaEventRecord(handed_over, from);
  cudaStreamWaitEvent(to, handed_over);
}

template <class Work>
void time_run(const std::string& name, Body body, unsigned behind, Work work) {
  measure(name + "/total", 11, [&] { return event_time(streams[0], behind, work); });
  if (traced) {
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    report_intervals(name, activity);
    activity.clear();
  } else if (body == kFiveMicroseconds) {
    std::vector<Interval> intervals(kKernels);
    cudaMemcpy(intervals.data(), stamps, sizeof(Interval) * kKernels, cudaMemcpyDeviceToHost);
    report_intervals(name, intervals);
  }
}

void time_graph(const std::string& name, Body body, cudaGraph_t graph) {
  const cudaGraphExec_t executable = instantiate(graph);
  const auto launch_graph = [&] { cudaGraphLaunch(executable, streams[0]); };
  time_run(name + "/graph_idle", body, 0, launch_graph);
  time_run(name + "/graph_queued", body, kLongKernel, launch_graph);
  measure(name + "/graph_launch_call", 11, [&] { return host_time(launch_graph); });
}

template <class Work>
void time_every_way(const std::string& name, Body body, Work work) {
  time_run(name + "/idle", body, 0, work);
  time_run(name + "/queued", body, kLongKernel, work);
  time_graph(name, body, capture(streams[0], work));
}

void time_shapes(const std::string& name, Body body) {
  const auto chain = [=](Dependence dependence) {
    return [=] {
      for (int i = 0; i < kKernels; ++i) launch(body, i, streams[0], dependence);
    };
  };
  time_every_way(name + "/chain", body, chain(kOrdinary));
  time_every_way(name + "/dependent_launch", body, chain(kProgrammatic));
  if (body == kFiveMicroseconds) time_every_way(name + "/triggered_early", body, chain(kTriggeredEarly));
  time_every_way(name + "/ping_pong", body, [=] {
    for (int i = 0; i < kKernels; ++i) launch(body, i, streams[i % 2]), hand_over(streams[i % 2], streams[1 - i % 2]);
  });
  // One kernel, two side by side, and one more; 25 times.
  time_every_way(name + "/fork_join", body, [=] {
    for (int i = 0; i < kKernels; i += 4) {
      launch(body, i, streams[0]);
      hand_over(streams[0], streams[1]);
      launch(body, i + 1, streams[0]);
      launch(body, i + 2, streams[1]);
      hand_over(streams[1], streams[0]);
      launch(body, i + 3, streams[0]);
    }
  });
  time_graph(name + "/independent", body, capture(streams[0], [=] {
               for (int i = 0; i < kKernels; ++i) {
                 cudaStreamUpdateCaptureDependencies(streams[0], nullptr, nullptr, 0, cudaStreamSetCaptureDependencies);
                 launch(body, i, streams[0]);
               }
             }));
}

int main(int argc, char** argv) {
  traced = argc > 1 && std::string(argv[1]) == "cupti";
  if (traced) trace_kernels();
  for (cudaStream_t& stream : streams) stream = new_stream();
  cudaEventCreateWithFlags(&handed_over, cudaEventDisableTiming);
  cudaMalloc(&stamps, sizeof(Interval) * kKernels);
  cudaMalloc(&counter, sizeof *counter);
  spin<<<1, 1>>>(100'000 * kMicrosecond);  // brings the clocks up
  time_shapes("empty", kEmpty);
  time_shapes("tiny", kTiny);
  time_shapes("5_us", kFiveMicroseconds);
}
