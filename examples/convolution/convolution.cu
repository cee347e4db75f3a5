#include "elements.h"

__global__ void conv_forward_kernel(ConvParams p) {
  int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < output_size(&p)) p.out_ptr[i] = output_at(&p, i);
}

__global__ void conv_backward_kernel(ConvParams p) {
  int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (p.dx_ptr && i < output_size(&p)) p.dx_ptr[i] = x_gradient_at(&p, i);
  if (p.dweight_ptr && i < weight_size(&p)) p.dweight_ptr[i] = weight_gradient_at(&p, i);
}
