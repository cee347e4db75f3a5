// Streams, events and graphs. A stream's handle is a number: even on GPU 0, and odd on GPU 1. 0, 1 and 2 are the
// current GPU's default stream. No stream waits for that one unasked.
#include <deque>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "machine.h"

using namespace machine;

// A capture has its work in an order that its streams allow, so a replay needs no more than the list.
struct CUgraph_st {
  std::vector<std::function<void()>> work;
  bool is_ruined = false;
};

struct CUevent_st {
  int gpu;
  uintptr_t stream = 0;
  std::shared_ptr<bool> has_happened = std::make_shared<bool>(true);
  cudaGraph_t graph = nullptr;  // if it was recorded under capture
  size_t captured_work = 0;     // how much its stream had by then
};

namespace {

struct Step {
  std::function<void()> work;
  std::shared_ptr<bool> after;  // null if it need not wait
  bool is_hold = false;
};

struct Stream {
  std::deque<Step> steps;
  cudaGraph_t graph = nullptr;
  size_t captured_work = 0, joined_work = 0;
};

std::map<intptr_t, Stream>& streams() {
  static auto& only = *new std::map<intptr_t, Stream>;
  return only;
}

bool is_default(cudaStream_t handle) { return uintptr_t(handle) <= 2; }
int gpu_of_stream(cudaStream_t handle) { return is_default(handle) ? current_gpu() : int(uintptr_t(handle) % 2); }
Stream& stream_of(cudaStream_t handle) { return streams()[is_default(handle) ? current_gpu() : intptr_t(handle)]; }

void do_ready_work() {
  for (bool has_advanced = true; std::exchange(has_advanced, false);) {
    for (auto& [handle, stream] : streams()) {
      while (!stream.steps.empty() && (!stream.steps.front().after || *stream.steps.front().after)) {
        Step step = std::move(stream.steps.front());
        stream.steps.pop_front();
        if (step.work) step.work();
        has_advanced = true;
      }
    }
  }
}

void push(Stream& stream, Step step) {
  stream.steps.push_back(std::move(step));
  do_ready_work();
}

void end_holds(Stream& stream) {
  for (Step& step : stream.steps)
    if (step.is_hold) *step.after = true;
}

void finish_all_work() {
  for (auto& [handle, stream] : streams()) end_holds(stream);
  do_ready_work();
}

cudaError_t ruin(cudaGraph_t graph, cudaError_t status) {
  graph->is_ruined = true;
  return failure(status);
}

}  // namespace

namespace machine {

cudaError_t enqueue(cudaStream_t handle, std::function<void()> work) {
  auto guard = lock();
  if (gpu_of_stream(handle) != current_gpu()) return failure(cudaErrorInvalidResourceHandle);
  Stream& stream = stream_of(handle);
  if (!stream.graph) {
    push(stream, {std::move(work), nullptr});
    return cudaSuccess;
  }
  if (stream.graph->is_ruined) return failure(cudaErrorStreamCaptureInvalidated);
  stream.graph->work.push_back(std::move(work));
  stream.captured_work++;
  return cudaSuccess;
}

cudaError_t hold(cudaStream_t handle) {
  auto guard = lock();
  push(stream_of(handle), {nullptr, std::make_shared<bool>(false), true});
  return cudaSuccess;
}

bool is_capturing(cudaStream_t handle) {
  auto guard = lock();
  return stream_of(handle).graph;
}

cudaError_t forbid_under_capture() {
  auto guard = lock();
  for (auto& [handle, stream] : streams())
    if (stream.graph) return ruin(stream.graph, cudaErrorStreamCaptureUnsupported);
  return cudaSuccess;
}

}  // namespace machine

extern "C" {

// For the tests.

int hold_stream(cudaStream_t stream) { return hold(stream); }

// Whether some work is, or will be, done later than it was asked for.
int defers_work() {
  auto guard = lock();
  for (auto& [handle, stream] : streams())
    if (stream.graph || !stream.steps.empty()) return true;
  return false;
}

// CUDA's API.

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  static uintptr_t last = 1000;
  auto guard = lock();
  *stream = reinterpret_cast<cudaStream_t>((last += 2) + current_gpu());
  return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  auto guard = lock();
  if (cudaGraph_t graph = stream_of(handle).graph) return ruin(graph, cudaErrorStreamCaptureUnsupported);
  return stream_of(handle).steps.empty() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  auto guard = lock();
  if (cudaError_t status = forbid_under_capture()) return status;
  end_holds(stream_of(handle));
  do_ready_work();
  if (!stream_of(handle).steps.empty()) finish_all_work();
  return record("synchronize", "stream", uintptr_t(handle));
}

cudaError_t cudaDeviceSynchronize() {
  auto guard = lock();
  if (cudaError_t status = forbid_under_capture()) return status;
  finish_all_work();
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  if (cudaError_t status = enqueue(stream, [=] { function(data); })) return status;
  return record("host_function", "stream", uintptr_t(stream));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  *event = new CUevent_st{current_gpu()};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  auto guard = lock();
  if (gpu_of_stream(handle) != event->gpu) return failure(cudaErrorInvalidResourceHandle);
  Stream& stream = stream_of(handle);
  *event = {event->gpu, uintptr_t(handle), std::make_shared<bool>(false), stream.graph, stream.captured_work};
  if (!stream.graph) push(stream, {[flag = event->has_happened] { *flag = true; }, nullptr});
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned) {
  auto guard = lock();
  Stream& stream = stream_of(handle);
  if (stream.graph && stream.graph != event->graph) return ruin(stream.graph, cudaErrorStreamCaptureIsolation);
  if (event->graph && is_default(handle)) return ruin(event->graph, cudaErrorStreamCaptureImplicit);
  if (event->graph) {
    stream.graph = event->graph;
    stream_of(reinterpret_cast<cudaStream_t>(event->stream)).joined_work = event->captured_work;
  } else {
    push(stream, {nullptr, event->has_happened});
  }
  return record("wait", "stream", uintptr_t(handle), "after", event->stream);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  *status = is_capturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long*,
                                     cudaGraph_t* graph, const cudaGraphNode_t**, const cudaGraphEdgeData**, size_t*) {
  auto guard = lock();
  *graph = stream_of(handle).graph;
  return cudaStreamIsCapturing(handle, status);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t*, size_t* count) {
  *count = graph->work.size();
  return cudaSuccess;
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t*, cudaGraph_t graph, const cudaGraphNode_t*, size_t) {
  graph->work.push_back([] {});
  return record("empty_node");
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode) {
  auto guard = lock();
  if (is_default(handle)) return failure(cudaErrorStreamCaptureUnsupported);
  stream_of(handle).graph = new CUgraph_st;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  auto guard = lock();
  const Stream* origin = &stream_of(handle);
  *graph = origin->graph;
  cudaError_t status = (*graph)->is_ruined ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
  for (auto& [number, stream] : streams()) {
    if (stream.graph != *graph) continue;
    if (!status && &stream != origin && stream.joined_work < stream.captured_work)
      status = cudaErrorStreamCaptureUnjoined;
    stream.graph = nullptr;
    stream.captured_work = stream.joined_work = 0;
  }
  return status ? failure(status) : cudaSuccess;
}

// A graph needs no instantiating here.
cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  return enqueue(stream, [graph] {
    for (auto& work : reinterpret_cast<cudaGraph_t>(graph)->work) work();
  });
}
}
