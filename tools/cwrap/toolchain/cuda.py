"""The CUDA toolkit: nvcc's command line, and what the host compiler and the linker need of it."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from cwrap.model.errors import Error, Fault
from cwrap.pipeline.output import ARCHITECTURE, BuildSettings
from cwrap.toolchain.environment import INCLUDE_FOLDER, flags_from, nvcc_command, nvidia_wheel_folders
from cwrap.toolchain.running import run_tool

_TOOLKIT_LIBRARY = re.compile(
    r"cuda|cudart(?:_static)?|cudadevrt|cu(?:blas|fft|rand|solver|sparse|dnn|tensor|file|pti)\w*"
    r"|nccl|npp[cis]\w*|nv(?:rtc|jpeg|JitLink)\w*"
)
_SETTING = re.compile(r"^#\$ (\w+)=(.*)", re.MULTILINE)
_SHARED_FLAG = re.compile(r"-[DUI].+|-std=c\+\+(?:17|2\d)|-g")  # of the host compiler's, those that nvcc takes too
_TAKES_A_VALUE = ("-D", "-U", "-I", "-isystem", "-include")
_RUNTIMES = {"static": ["cudart_static", "dl", "rt", "pthread"], "shared": ["cudart"], "none": []}
_HOW_TO_GET_NVCC = "install the extra cwrap-codegen[cuda], or set CUDA_HOME or CUDACXX"


def is_needed(settings: BuildSettings) -> bool:
    return settings.cuda.is_used or any(source.suffix == ".cu" for source in settings.sources)


def _absence() -> str:
    chosen = flags_from("CUDACXX")
    return f"'{chosen[0]}', which CUDACXX names, was not found" if chosen else "nvcc was not found"


def leave_out(settings: BuildSettings, module: str) -> Fault:
    """For a machine without nvcc. Gives the warning that says so."""
    if not settings.cuda.is_optional:
        hint = f"{_HOW_TO_GET_NVCC}; with `cuda: {{optional: true}}` it would build without"
        raise Error(f"the module {module} needs CUDA, but {_absence()}", hint=hint)
    settings.sources = [source for source in settings.sources if source.suffix != ".cu"]
    settings.libraries = [name for name in settings.libraries if not _TOOLKIT_LIBRARY.fullmatch(name)]
    return Fault(f"{_absence()}, so {module} is built without its CUDA parts", None, _HOW_TO_GET_NVCC, "warning")


def _architecture_flags(archs: Sequence[str]) -> Iterator[str]:
    """Code for each, and PTX of the newest for the GPUs that come after it."""
    matches = []
    for text in archs:
        if (match := ARCHITECTURE.fullmatch(text)) is None:
            raise Error(f"'{text}' in CUDAARCHS is not a GPU architecture", hint="write CUDAARCHS='80;90'")
        matches.append(match)
    portable = [int(each["number"]) for each in matches if (each["number"] or "").isdigit() and not each["only"]]
    for match in matches:
        number = match["number"]
        if number is None:
            yield f"-arch={match[0]}"
            continue
        if match["only"] != "virtual":
            yield f"-gencode=arch=compute_{number},code=sm_{number}"
        if match["only"] == "virtual" or number == str(max(portable, default=0)):
            yield f"-gencode=arch=compute_{number},code=compute_{number}"


def _shared_flags(flags: Sequence[str]) -> Iterator[str]:
    for flag, following in zip(flags, [*flags[1:], ""], strict=False):
        if flag in _TAKES_A_VALUE:
            yield from (flag, _as_one_value(following))
        elif _SHARED_FLAG.fullmatch(flag):
            yield _as_one_value(flag)
        elif flag == "-fopenmp":
            yield "-Xcompiler=-fopenmp"


def _as_one_value(text: str) -> str:
    """nvcc splits the value of an option at its commas."""
    return text.replace(",", "\\,")


class Toolkit:
    def __init__(self, nvcc: list[str]) -> None:
        self.nvcc = nvcc
        # Asked, since `nvcc` may be a script or a link that lies far from the rest.
        command = [*nvcc, "--dryrun", "-x", "cu", "-c", os.devnull]
        result = run_tool(command)
        if result.status:
            raise Error(f"{nvcc[0]} does not work: {result.errors.strip()[-300:]}", hint=_HOW_TO_GET_NVCC)
        said = dict(_SETTING.findall(result.errors))
        major = re.search(r"__CUDACC_VER_MAJOR__=(\d+)", result.errors)
        # Libraries such as cuBLAS may have come as wheels, with PyTorch, even where nvcc has not.
        wheels = [each for each in nvidia_wheel_folders() if major and each.name == f"cu{major[1]}"]
        homes = [*([Path(said["TOP"].strip())] if "TOP" in said else []), *wheels]
        headers = shlex.split(f"{said.get('INCLUDES', '')} {said.get('SYSTEM_INCLUDES', '')}")
        libraries = [flag[2:] for flag in shlex.split(said.get("LIBRARIES", ""))]
        self.include_dirs = _folders(
            [*(flag.removeprefix("-I") for flag in headers), *(each / "include" for each in wheels)]
        )
        self.library_dirs = _folders([*libraries, *(each / name for each in homes for name in ("lib64", "lib"))])
        self.library_dirs.sort(key=lambda folder: folder.name == "stubs")

    @classmethod
    def find(cls) -> Toolkit | None:
        nvcc = nvcc_command()
        return cls(nvcc) if nvcc else None

    def add_to(self, settings: BuildSettings, module: str) -> None:
        """The toolkit's headers for the host compiler, and its libraries for the linker."""
        settings.sources = [each for each in settings.sources if each not in settings.cuda.included_sources]
        settings.compile_args += [flag for folder in self.include_dirs for flag in ("-isystem", str(folder))]
        runtime = re.findall(r"-?-cudart[= ](static|shared|none)\b", " ".join(_own_flags(settings))) or ["static"]
        own = [name for name in settings.libraries if _TOOLKIT_LIBRARY.fullmatch(name)]
        settings.libraries = [name for name in settings.libraries if name not in own]
        for name in dict.fromkeys([*own, *_RUNTIMES[runtime[-1]]]):
            settings.link_args += self._linking(name, settings.library_dirs, module)

    def _library(self, name: str, own_folders: list[Path]) -> Path | None:
        """A wheel has no link without the version."""
        for folder in (*own_folders, *self.library_dirs):
            for pattern in (f"lib{name}.so", f"lib{name}.so.*", f"lib{name}.a"):
                if found := sorted(folder.glob(pattern)):
                    return found[0]
        return None

    def _linking(self, name: str, own_folders: list[Path], module: str) -> list[str]:
        path = self._library(name, own_folders) if _TOOLKIT_LIBRARY.fullmatch(name) else None
        if path is None:
            return [f"-l{name}"]
        folders = [] if path.suffix == ".a" or path.parent.name == "stubs" else [str(path.parent)]
        if folders and path.parents[2].name == "nvidia":  # once installed, the module finds the same wheel beside it
            folders.insert(0, "/".join(["$ORIGIN", *[".."] * module.count("."), *path.parts[-4:-1]]))
        return [str(path), *(flag for folder in folders for flag in ("-Xlinker", "-rpath", "-Xlinker", folder))]

    def compile(self, source: Path, settings: BuildSettings, host_flags: list[str]) -> list[str]:
        """The command, less its outputs. nvcc refuses an option that it gets twice, so the user's replace ours."""
        own, shared = _own_flags(settings), list(_shared_flags(host_flags))

        def unless_given(pattern: str, flags: Sequence[str]) -> Sequence[str]:
            return () if any(re.match(f"--?(?:{pattern})", flag) for flag in own) else flags

        archs = re.findall(r"[^;,\s]+", os.environ.get("CUDAARCHS", "")) or settings.cuda.archs or ["all-major"]
        standard = [flag for flag in shared if flag.startswith("-std=")][-1:] or ["-std=c++17"]
        host_compiler = flags_from("CXX") if len(flags_from("CXX")) == 1 and not os.environ.get("NVCC_CCBIN") else []
        return [
            *self.nvcc,
            *unless_given("std", standard),
            *unless_given(r"O\d|optimize", ["-O3"]),
            *unless_given("arch|gpu-architecture|gencode|generate-code", list(_architecture_flags(archs))),
            *unless_given("ccbin|compiler-bindir", [f"-ccbin={each}" for each in host_compiler]),
            "-Xcompiler=-fPIC,-fvisibility=hidden",
            "-DNDEBUG",
            *(_as_one_value(f"-I{folder}") for folder in dict.fromkeys([*settings.include_dirs, INCLUDE_FOLDER])),
            *(_as_one_value(f"-D{define}") for define in settings.defines),
            *(flag for flag in shared if not flag.startswith("-std=")),
            *own,
            "-c",
            str(source),
        ]


def _own_flags(settings: BuildSettings) -> list[str]:
    return [*flags_from("CUDAFLAGS"), *settings.cuda.args]


def _folders(candidates: Sequence[str | Path]) -> list[Path]:
    return list(dict.fromkeys(Path(each).resolve() for each in candidates if os.path.isdir(each)))
