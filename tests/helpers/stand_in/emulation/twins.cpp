// The reference kernels and some of the tests', run on the CPU so that their numbers can be checked without a GPU.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
// After CUDA's headers, since it pretends to be a GPU:
#include <cooperative_groups.h>

#include <memory>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "../addresses.h"
#include "twin.h"

// Each block has its own `extern __shared__ float tile[]`, so that name becomes a pointer of each thread's.
thread_local float (*tile_of_thread)[];
#define tile (*tile_of_thread)
#include "../../../../csrc/kernels.cu"
#undef tile
#include "../../../../examples/convolution/convolution.cu"
#include "../../../modules/cuda/gpu_kernels.cuh"
#include "../../../modules/cuda/library_floats.cuh"
#include "cwrap/cuda/zeroing.h"

namespace {

using cooperative_groups::Cluster;

using Thread = std::function<void(unsigned block, unsigned thread)>;

// Makes the addresses in an argument those at which the host has the GPU's memory.
template <class P>
void move_to_host(P& value) {
  if constexpr (std::is_pointer_v<P>) value = machine::on_host(value);
}

template <class T>
void move_to_host(Affine<T>& p) {
  p.x = machine::on_host(p.x);
  move_to_host(p.y);
}

void move_to_host(Block& block) { move_to_host(block.data); }

void move_to_host(ConvParams& p) {
  for (auto* pointer : {&p.x_ptr, &p.weight_ptr, &p.dout_ptr}) move_to_host(*pointer);
  for (auto* pointer : {&p.out_ptr, &p.dx_ptr, &p.dweight_ptr}) move_to_host(*pointer);
}

template <class P>
P argument_at(void* address) {
  P value = *static_cast<P*>(address);
  move_to_host(value);
  return value;
}

template <class... P, size_t... Positions>
std::tuple<P...> copy_arguments(void** arguments, std::index_sequence<Positions...>) {
  return {argument_at<P>(arguments[Positions])...};
}

template <class... P>
Thread thread_of(void (*kernel)(P...), unsigned grid, unsigned threads, void** arguments) {
  return
      [=, values = copy_arguments<P...>(arguments, std::index_sequence_for<P...>())](unsigned block, unsigned thread) {
        gridDim.x = grid;
        blockIdx.x = block;
        blockDim.x = threads;
        threadIdx.x = thread;
        std::apply(kernel, values);
      };
}

// The threads of a cluster wait for each other, so each needs one of the host's.
void run_cluster(const Thread& run_thread, unsigned first, unsigned blocks, unsigned threads) {
  auto cluster = std::make_unique<Cluster>();
  pthread_barrier_init(&cluster->barrier, nullptr, blocks * threads);
  std::vector<std::thread> all;
  for (unsigned number = 0; number < blocks * threads; number++) {
    all.emplace_back([&, number] {
      unsigned rank = number / threads;
      cooperative_groups::own_group = {cluster.get(), rank};
      tile_of_thread = reinterpret_cast<float (*)[]>(&cluster->shared[rank]);
      run_thread(first + rank, number % threads);
    });
  }
  for (std::thread& thread : all) thread.join();
  pthread_barrier_destroy(&cluster->barrier);
}

std::function<void()> grid_of(Thread run_thread, unsigned grid, unsigned threads, unsigned cluster) {
  return [=] {
    for (unsigned block = 0; block < grid; block += cluster) {
      if (cluster > 1) run_cluster(run_thread, block, cluster, threads);
      else
        for (unsigned thread = 0; thread < threads; thread++) run_thread(block, thread);
    }
  };
}

template <auto Kernel>
std::function<void()> run(unsigned grid, unsigned threads, unsigned cluster, void** arguments) {
  return grid_of(thread_of(Kernel, grid, threads, arguments), grid, threads, cluster);
}

}  // namespace

#define ADD_TWIN(...) add_twin(#__VA_ARGS__, run<__VA_ARGS__>)

extern "C" void add_twins() {
  ADD_TWIN(axpy_kernel<float>);
  ADD_TWIN(axpy_kernel<double>);
  ADD_TWIN(softmax_kernel<float>);
  ADD_TWIN(softmax_kernel<double>);
  ADD_TWIN(softmax_backward_kernel<float>);
  ADD_TWIN(softmax_backward_kernel<double>);
  ADD_TWIN(int4_matvec_kernel);
  ADD_TWIN(fused_attention_kernel<float, float, 32, false>);
  ADD_TWIN(fused_attention_kernel<__half, float, 64, true>);
  ADD_TWIN(fused_attention_kernel<__half, __half, 32, true>);
  ADD_TWIN(mxfp4_quantize_kernel);
  ADD_TWIN(mxfp4_dequantize_kernel<float>);
  ADD_TWIN(mxfp4_dequantize_kernel<__half>);
  ADD_TWIN(mxfp4_dequantize_kernel<__nv_bfloat16>);
  ADD_TWIN(interleave<unsigned short>);
  ADD_TWIN(interleave<__nv_bfloat16>);
  add_twin("scale_float4<__nv_fp8_e8m0, __nv_fp4_e2m1>", run<scale_float4<__nv_fp8_e8m0, __nv_fp4_e2m1>>);
  ADD_TWIN(swap_pairs_kernel);
  ADD_TWIN(add_scaled<float>);
  ADD_TWIN(add_scaled<double>);
  ADD_TWIN(scaled_by<double>);
  ADD_TWIN(doubled<__half>);
  ADD_TWIN(doubled<__nv_bfloat16>);
  ADD_TWIN(doubled<float>);
  ADD_TWIN(doubled_complex);
  ADD_TWIN(count_up);
  ADD_TWIN(with_squares);
  ADD_TWIN(affine<float>);
  ADD_TWIN(affine<__half>);
  ADD_TWIN(transposed);
  ADD_TWIN(doubled_strided);
  ADD_TWIN(conv_forward_kernel);
  ADD_TWIN(conv_backward_kernel);
  ADD_TWIN(cwrap::cuda::zero_pieces);
}
