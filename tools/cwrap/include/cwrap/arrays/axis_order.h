// For `like`: the order in which an array's axes lie in memory, and the dense strides that have the same order.
//
// embedded/torch/strides.py has the same rule, since a fake tensor must have exactly the strides of the real one.
#pragma once
#include "array.h"

namespace CWRAP_HIDDEN cwrap {

struct AxisOrder {
  int ndim = 0;           // with none, it leaves a new array in C order
  int8_t axes[kMaxRank];  // from the outermost

  // Sorts the axes by the size of their strides, which may be in any unit. Those that tie stay in C order.
  //
  // The stride of an axis of length 1 is not to be trusted: DLPack and torch.compile both change it. So such an axis,
  // and a broadcast one, goes by its neighbours. At the start it is outermost, at the end it stays with the axis before
  // it, and elsewhere with the one after it. For a channels-last image, that gives the strides which PyTorch would.
  CWRAP_SHARED static AxisOrder of(Shape shape, const int64_t* strides) {
    AxisOrder order;
    if (!Array::size_of(shape)) return order;
    int64_t keys[kMaxRank], key = INT64_MAX;
    int unset = 0;  // the first axis without a key
    for (int axis = 0; axis < shape.ndim; axis++) {
      if (shape.lengths[axis] > 1 && strides[axis]) key = unsigned_step(strides[axis]);
      else if (key != INT64_MAX) continue;
      while (unset <= axis) keys[unset++] = key;
    }
    while (unset < shape.ndim) keys[unset++] = key;
    for (; order.ndim < shape.ndim; order.ndim++) {
      int at = order.ndim;
      for (; at > 0 && keys[order.axes[at - 1]] < keys[order.ndim]; at--) order.axes[at] = order.axes[at - 1];
      order.axes[at] = int8_t(order.ndim);
    }
    return order;
  }

  static AxisOrder of(const Array& array) { return of({array.shape, array.ndim}, array.stride); }

  // Changes the strides of a planned array from C order to this one. An empty array stays as it is.
  void impose(Layout layout, Array& planned) const {
    if (planned.ndim != ndim || !planned.size()) return;
    const int innermost = layout == strided_rows ? ndim - 1 : -1;  // its stride is 1 already
    int64_t step = innermost < 0 ? 1 : planned.shape[innermost];
    for (int depth = ndim - 1; depth >= 0; depth--) {
      if (axes[depth] == innermost) continue;
      planned.stride[axes[depth]] = step;
      step *= planned.shape[axes[depth]];
    }
  }
};

}  // namespace cwrap
