// An attention that never stores its scores, as a template for the CPU and for a GPU. It is plain, not fast.
#pragma once
#include <math.h>
#include <stdint.h>

#ifdef __CUDACC__
#define ON_BOTH_DEVICES __host__ __device__
#else
#define ON_BOTH_DEVICES
#endif

// One query against its first `keys` keys. The softmax is rescaled whenever a larger score turns up.
template <int Depth, class In, class Out>
ON_BOTH_DEVICES void attend_query(int64_t keys, const In* q, const In* k, int64_t k_step, const In* v, int64_t v_step,
                                  Out* y, float* lse) {
  float largest = -INFINITY, total = 0, sums[Depth] = {};
  for (int64_t key = 0; key < keys; key++, k += k_step, v += v_step) {
    float score = 0;
    for (int i = 0; i < Depth; i++) score += float(q[i]) * float(k[i]);
    score /= sqrtf(Depth);
    const float rescale = score > largest ? expf(largest - score) : 1;
    largest = score > largest ? score : largest;
    const float weight = expf(score - largest);
    total = total * rescale + weight;
    for (int i = 0; i < Depth; i++) sums[i] = sums[i] * rescale + weight * float(v[i]);
  }
  for (int i = 0; i < Depth; i++) y[i] = Out(sums[i] / total);
  if (lse) *lse = largest + logf(total);
}

// Each input has two strides: between sequences, and between the rows of one. `lse` may be null.
template <class In, class Out, int Depth, bool Causal>
void fused_attention(int64_t batch, int64_t length, const In* q, int64_t q_batch, int64_t q_step, const In* k,
                     int64_t k_batch, int64_t k_step, const In* v, int64_t v_batch, int64_t v_step, Out* y,
                     float* lse) {
  for (int64_t row = 0; row < batch * length; row++) {
    const int64_t b = row / length, i = row % length;
    attend_query<Depth>(Causal ? i + 1 : length, q + b * q_batch + i * q_step, k + b * k_batch, k_step, v + b * v_batch,
                        v_step, y + row * Depth, lse ? lse + row : nullptr);
  }
}
