"""Finds the architectures of this machine's GPUs, so that `cwrap.load` can build for just those.

It asks NVML, the driver's management library. CUDA's own API would have to be initialised first, and after that it no
longer works in a forked child. NVML also ignores CUDA_VISIBLE_DEVICES, which the program may yet change.
"""

from __future__ import annotations

import functools


@functools.cache
def present_architectures() -> tuple[int, ...]:
    """Compute capabilities such as 90, in order and each once. Empty without a driver or a GPU."""
    try:
        import ctypes  # not at the top, since it would slow the `load` of every module

        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except (ImportError, OSError):
        return ()
    if nvml.nvmlInit_v2():  # each function returns 0 for success
        return ()
    count, gpu, major, minor = ctypes.c_uint(), ctypes.c_void_p(), ctypes.c_int(), ctypes.c_int()
    nvml.nvmlDeviceGetCount_v2(ctypes.byref(count))
    found = set()
    for index in range(count.value):
        if nvml.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(gpu)):
            continue  # this process may not use it, as in a cluster's job
        if not nvml.nvmlDeviceGetCudaComputeCapability(gpu, ctypes.byref(major), ctypes.byref(minor)):
            found.add(10 * major.value + minor.value)
    nvml.nvmlShutdown()
    return tuple(sorted(found))
