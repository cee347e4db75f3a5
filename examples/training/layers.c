#include "layers.h"

#include <math.h>

void embed(int64_t count, int64_t width, const float* table, const int* tokens, float* y) {
  for (int64_t i = 0; i < count; i++)
    for (int64_t j = 0; j < width; j++) y[i * width + j] = table[tokens[i] * width + j];
}

void embed_backward(int64_t count, int64_t width, const int* tokens, const float* grad_y, float* grad_table) {
  for (int64_t i = 0; i < count; i++)
    for (int64_t j = 0; j < width; j++) grad_table[tokens[i] * width + j] += grad_y[i * width + j];
}

void layer_norm(int64_t rows, int64_t width, const float* x, const float* weight, const float* bias, float* y,
                float* mean, float* scale) {
  for (int64_t i = 0; i < rows; i++, x += width, y += width) {
    float sum = 0, squares = 0;
    for (int64_t j = 0; j < width; j++) sum += x[j];
    mean[i] = sum / width;
    for (int64_t j = 0; j < width; j++) squares += (x[j] - mean[i]) * (x[j] - mean[i]);
    scale[i] = 1 / sqrtf(squares / width + 1e-5f);
    for (int64_t j = 0; j < width; j++) y[j] = (x[j] - mean[i]) * scale[i] * weight[j] + bias[j];
  }
}

void layer_norm_backward(int64_t rows, int64_t width, const float* x, const float* weight, const float* mean,
                         const float* scale, const float* grad_y, float* grad_x, float* grad_weight, float* grad_bias) {
  for (int64_t i = 0; i < rows; i++, x += width, grad_y += width) {
    float along_one = 0, along_normal = 0;
    for (int64_t j = 0; j < width; j++) {
      float normal = (x[j] - mean[i]) * scale[i];
      along_one += grad_y[j] * weight[j] / width;
      along_normal += grad_y[j] * weight[j] * normal / width;
      if (grad_weight) grad_weight[j] += grad_y[j] * normal;
      if (grad_bias) grad_bias[j] += grad_y[j];
    }
    for (int64_t j = 0; grad_x && j < width; j++) {
      float normal = (x[j] - mean[i]) * scale[i];
      grad_x[i * width + j] = scale[i] * (grad_y[j] * weight[j] - along_one - normal * along_normal);
    }
  }
}

static float normal_below(float x) { return (1 + erff(x * 0.70710678f)) / 2; }

float gelu(float x) { return x * normal_below(x); }

void gelu_backward(float x, float grad_result, float* grad_x) {
  *grad_x = grad_result * (normal_below(x) + x * 0.39894228f * expf(-x * x / 2));
}

void adam(int count, const int64_t* sizes, float** parameters, const float** gradients, float** means, float** squares,
          float rate, int step) {
  const double first = 1 - pow(0.9, step), second = 1 - pow(0.999, step);
  for (int i = 0; i < count; i++) {
    for (int64_t j = 0; j < sizes[i]; j++) {
      float gradient = gradients[i][j];
      means[i][j] += 0.1f * (gradient - means[i][j]);
      squares[i][j] += 0.001f * (gradient * gradient - squares[i][j]);
      parameters[i][j] -= rate * (means[i][j] / first) / (sqrt(squares[i][j] / second) + 1e-8);
    }
  }
}
