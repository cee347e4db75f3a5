// The kernels of a small language model. A gradient that is a null pointer is not needed.
#pragma once
#include <stdint.h>

void embed(int64_t count, int64_t width, const float* table, const int* tokens, float* y);
void embed_backward(int64_t count, int64_t width, const int* tokens, const float* grad_y, float* grad_table);

void layer_norm(int64_t rows, int64_t width, const float* x, const float* weight, const float* bias, float* y,
                float* mean, float* scale);
void layer_norm_backward(int64_t rows, int64_t width, const float* x, const float* weight, const float* mean,
                         const float* scale, const float* grad_y, float* grad_x, float* grad_weight, float* grad_bias);

float gelu(float x);
void gelu_backward(float x, float grad_result, float* grad_x);

void adam(int count, const int64_t* sizes, float** parameters, const float** gradients, float** means, float** squares,
          float rate, int step);
