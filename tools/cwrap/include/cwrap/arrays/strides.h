// `strides` on a struct's array, where the struct is an argument. C will step by these, so the array must have them.
#pragma once
#include "../calls/checks.h"

namespace CWRAP_HIDDEN cwrap {

// `written` is the stride as it was declared. C never steps along an axis of one element, so there any will do.
template <class V>
void expect_stride(const Checks& call, const V& view, int axis, Checked declared, const char* written) {
  if (!view.size || view.shape[axis] < 2) return;
  const char* name = call.name(view.parameter);
  const int64_t stride = call.narrow<int64_t>(declared, written);
  if (CWRAP_UNLIKELY(view.stride[axis] != stride))
    call.fail("ValueError", "%s must have a stride of %lld elements along axis %d (strides %s), got %lld", name,
              static_cast<long long>(stride), axis, written, static_cast<long long>(view.stride[axis]));
}

}  // namespace cwrap
