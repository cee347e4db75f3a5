#include "elements.h"

void conv_forward(ConvParams p) {
  for (int64_t i = 0; i < output_size(&p); i++) p.out_ptr[i] = output_at(&p, i);
}

// A gradient that nobody needs is a null pointer.
void conv_backward(ConvParams p) {
  for (int64_t i = 0; p.dx_ptr && i < output_size(&p); i++) p.dx_ptr[i] = x_gradient_at(&p, i);
  for (int64_t i = 0; p.dweight_ptr && i < weight_size(&p); i++) p.dweight_ptr[i] = weight_gradient_at(&p, i);
}
