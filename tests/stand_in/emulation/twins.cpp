// The reference kernels and some of the tests', run on the CPU so that their numbers can be checked without a GPU.
#include <cooperative_groups.h>

#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "twin.h"

// Each block has its own `extern __shared__ float tile[]`, so that name becomes a pointer of each thread's.
thread_local float (*tile_of_thread)[];
#define tile (*tile_of_thread)
#include "../../../csrc/kernels.cu"
#undef tile
#include "../../modules/gpu_kernels.cuh"

namespace {

using cooperative_groups::Cluster;

template <class... P, size_t... Positions>
void call(void (*kernel)(P...), void** arguments, std::index_sequence<Positions...>) {
  kernel(*static_cast<P*>(arguments[Positions])...);
}

template <class... P>
void run_thread(void (*kernel)(P...), unsigned block, unsigned threads, unsigned thread, void** arguments) {
  blockIdx.x = block;
  blockDim.x = threads;
  threadIdx.x = thread;
  call(kernel, arguments, std::index_sequence_for<P...>());
}

// The threads of a cluster wait for each other, so each needs one of the host's.
template <auto Kernel>
void run_cluster(unsigned first, unsigned blocks, unsigned threads, void** arguments) {
  auto cluster = std::make_unique<Cluster>();
  pthread_barrier_init(&cluster->barrier, nullptr, blocks * threads);
  std::vector<std::thread> all;
  for (unsigned number = 0; number < blocks * threads; number++) {
    all.emplace_back([&, number] {
      unsigned rank = number / threads;
      cooperative_groups::own_group = {cluster.get(), rank};
      tile_of_thread = reinterpret_cast<float (*)[]>(&cluster->shared[rank]);
      run_thread(Kernel, first + rank, threads, number % threads, arguments);
    });
  }
  for (std::thread& each : all) each.join();
  pthread_barrier_destroy(&cluster->barrier);
}

template <auto Kernel>
void run(unsigned grid, unsigned threads, unsigned cluster, void** arguments) {
  for (unsigned block = 0; block < grid; block += cluster) {
    if (cluster > 1) run_cluster<Kernel>(block, cluster, threads, arguments);
    else
      for (unsigned thread = 0; thread < threads; thread++) run_thread(Kernel, block, threads, thread, arguments);
  }
}

}  // namespace

#define ADD_TWIN(kernel) add_twin(#kernel, run<kernel>)

extern "C" void add_twins() {
  ADD_TWIN(axpy_kernel<float>);
  ADD_TWIN(axpy_kernel<double>);
  ADD_TWIN(softmax_kernel<float>);
  ADD_TWIN(softmax_kernel<double>);
  ADD_TWIN(softmax_backward_kernel<float>);
  ADD_TWIN(softmax_backward_kernel<double>);
  ADD_TWIN(int4_matvec_kernel);
  ADD_TWIN(swap_pairs_kernel);
  ADD_TWIN(add_scaled<float>);
  ADD_TWIN(add_scaled<double>);
  ADD_TWIN(scaled_by<double>);
}
