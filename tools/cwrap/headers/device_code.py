"""Guesses what a header needs of CUDA. A wrong guess gives a compiler error, and never a wrong result."""

from __future__ import annotations

import re
from typing import NamedTuple

from cwrap.headers.files import HeaderFiles
from cwrap.headers.preprocessor import preprocess

_TOOLKIT_HEADER = re.compile(
    r"(?:cuda|cublas|cufft|curand|cusolver|cusparse|cudnn|cutensor|cuComplex|nccl|npp|nvrtc|nvjpeg)\w*\.h"
    r"|(?:vector|driver|library)_types\.h"
)
_DEVICE_HEADER = re.compile(r"(?:cub|thrust|cutlass|cute|cuda)/.*|cooperative_groups.*|mma\.h|curand_kernel\.h|.*\.cu")
_DEVICE_CODE = re.compile(
    r"\b(?:threadIdx|blockIdx|blockDim|gridDim|__shared__|__syncthreads|__constant__)\b|<<<"
    r"|(?<!__host__ )\b__device__\b(?! __host__)|\b__global__\b[^;{]*\{"
)


class CudaNeeds(NamedTuple):
    nvcc: bool = False  # it has device code, so the wrappers' compiler must not see it
    toolkit: bool = False  # any compiler accepts it, but only where the CUDA toolkit is installed


def is_toolkit_header(name: str) -> bool:
    return _TOOLKIT_HEADER.fullmatch(name) is not None


def cuda_needs(name: str, files: HeaderFiles) -> CudaNeeds:
    """Only the code that is always compiled counts, since `#ifdef __CUDACC__` lets a header serve both compilers.

    A header outside the module's folders is judged by its name, so that the answer is the same without the toolkit.
    """
    code, outside = "", [name]
    if header := files.find_own(name):
        preprocessed = preprocess(header, files, "c++")
        code, outside = preprocessed.certain_code, preprocessed.certain_outside
    return CudaNeeds(
        nvcc=bool(_DEVICE_CODE.search(code)) or any(map(_DEVICE_HEADER.fullmatch, outside)),
        toolkit=name.endswith(".cuh") or "__global__" in code or any(map(is_toolkit_header, outside)),
    )
