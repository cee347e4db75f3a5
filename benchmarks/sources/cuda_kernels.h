#pragma once
#include <cuda_runtime_api.h>
#include <stdint.h>

cudaError_t saxpy(int64_t n, float a, const float* x, float* y, cudaStream_t stream);  // y += a * x
cudaError_t scale(int64_t n, float a, const float* x, float* y, cudaStream_t stream);  // y = a * x
