"""Guesses from its text what a header needs of CUDA. A wrong guess gives a compiler error, never a wrong result."""

from __future__ import annotations

import re
from pathlib import Path

from cwrap.model.text import bare_code
from cwrap.plugins.module.includes import HeaderFiles, find_header, included_names

_TOOLKIT_HEADER = re.compile(
    r"(?:cuda|cublas|cufft|curand|cusolver|cusparse|cudnn|cutensor|cuComplex|nccl|npp|nvrtc|nvjpeg)\w*\.h"
    r"|(?:vector|driver|library)_types\.h"
)
_DEVICE_HEADER = re.compile(r"(?:cub|thrust|cutlass|cute|cuda)/.*|cooperative_groups.*|mma\.h|curand_kernel\.h|.*\.cu")
_DEVICE_CODE = re.compile(
    r"\b(?:threadIdx|blockIdx|blockDim|gridDim|__shared__|__syncthreads|__constant__)\b|<<<"
    r"|(?<!__host__ )\b__device__\b(?! __host__)|\b__global__\b[^;{]*\{"
)
_DIRECTIVE = re.compile(r"\s*#\s*(if|ifdef|ifndef|endif)\b\s*(.*)")


def is_toolkit_header(name: str) -> bool:
    return _TOOLKIT_HEADER.fullmatch(name) is not None


def _unconditional(text: str) -> str:
    """Without what an #if hides, as `#ifdef __CUDACC__` does. An include guard hides nothing."""
    kept: list[str] = []
    hides: list[bool] = []  # for each #if that is open
    for line in text.splitlines():
        directive = _DIRECTIVE.match(line)
        if directive is None:
            if not any(hides):
                kept.append(line)
        elif directive[1] == "endif":
            hides = hides[:-1]
        else:
            name = "".join(directive[2].split()[:1])
            is_guard = directive[1] == "ifndef" and re.search(rf"#\s*define\s+{re.escape(name)}\b", text)
            hides.append(not is_guard and "__cplusplus" not in directive[2])
    return "\n".join(kept)


class HeaderNeeds:
    """Of one header, with the module's own that it always includes."""

    def __init__(self, name: str, files: HeaderFiles) -> None:
        own = find_header(name, files.folders)
        texts: dict[Path, str] = {}
        outside, waiting = [] if own else [name], [own] if own else []
        for path in waiting:
            texts[path] = _unconditional(files.text(path))
            for included in included_names(texts[path]):
                found = find_header(included, [path.parent, *files.folders])
                if found is None:
                    outside.append(included)
                elif found not in waiting:
                    waiting.append(found)
        code = bare_code("\n".join(texts.values()))
        self.nvcc = bool(_DEVICE_CODE.search(code)) or any(map(_DEVICE_HEADER.fullmatch, outside))
        self.toolkit = name.endswith(".cuh") or "__global__" in code or any(map(is_toolkit_header, outside))
