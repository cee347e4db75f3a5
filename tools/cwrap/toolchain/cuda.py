"""The CUDA toolkit: nvcc's command line, and what the host compiler and the linker need of it."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from cwrap.model.build_settings import ARCHITECTURE, BuildSettings
from cwrap.model.errors import Error, Fault
from cwrap.toolchain.environment import INCLUDE_FOLDER, flags_from, nvcc_command, nvidia_wheel_folders
from cwrap.toolchain.running import run_tool

_TOOLKIT_LIBRARY = re.compile(
    r"cuda|cudart(?:_static)?|cudadevrt|cu(?:blas|fft|rand|solver|sparse|dnn|tensor|file|pti)\w*"
    r"|nccl|npp[cis]\w*|nv(?:rtc|jpeg|JitLink)\w*"
)
_DRY_RUN_SETTING = re.compile(r"^#\$ (\w+)=(.*)", re.MULTILINE)
_SHARED_FLAG = re.compile(r"-[UI].+|-std=c\+\+(?:17|2\d)|-g")  # the host compiler's flags that nvcc takes too
_TAKES_A_VALUE = ("-isystem", "-include")
_RUNTIMES = {"static": ["cudart_static", "dl", "rt", "pthread"], "shared": ["cudart"], "none": []}
_HOW_TO_GET_NVCC = "install the extra cwrap-codegen[cuda], or set CUDA_HOME or CUDACXX"


def is_needed(settings: BuildSettings) -> bool:
    return settings.cuda.is_used or any(source.suffix == ".cu" for source in settings.sources)


def named_architectures(settings: BuildSettings) -> Sequence[str]:
    """Those of CUDAARCHS, or else of the declaration. Empty if neither names any."""
    return re.findall(r"[^;,\s]+", os.environ.get("CUDAARCHS", "")) or settings.cuda.archs


def _why_nvcc_is_missing() -> str:
    chosen = flags_from("CUDACXX")
    return f"'{chosen[0]}', which CUDACXX names, was not found" if chosen else "nvcc was not found"


def leave_out(settings: BuildSettings, module: str) -> Fault:
    """Removes the CUDA parts from a module for a machine without nvcc, and returns a warning that says so.

    Raises an error unless the declaration calls those parts optional.
    """
    if not settings.cuda.is_optional:
        hint = f"{_HOW_TO_GET_NVCC}; with `cuda: {{optional: true}}` it would build without"
        raise Error(f"the module {module} needs CUDA, but {_why_nvcc_is_missing()}", hint=hint)
    settings.sources = [source for source in settings.sources if source.suffix != ".cu"]
    settings.libraries = [name for name in settings.libraries if not _TOOLKIT_LIBRARY.fullmatch(name)]
    return Fault(
        f"{_why_nvcc_is_missing()}, so {module} is built without its CUDA parts", None, _HOW_TO_GET_NVCC, "warning"
    )


def _flags_for(archs: Sequence[str]) -> Iterator[str]:
    """Yields nvcc's flags for architectures that are written as in CMake, such as `80` or `90-virtual`.

    Each gets machine code. The newest also gets PTX, which the driver can compile for later GPUs.
    """
    matches = []
    for text in archs:
        if (match := ARCHITECTURE.fullmatch(text)) is None:
            raise Error(f"'{text}' in CUDAARCHS is not a GPU architecture", hint="write CUDAARCHS='80;90'")
        matches.append(match)
    portable = [int(match["number"]) for match in matches if (match["number"] or "").isdigit() and not match["only"]]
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
    """Picks those of the host compiler's flags that nvcc should get too, such as macros and folders."""
    for flag, following in zip(flags, [*flags[1:], ""], strict=False):
        if flag in ("-D", "-U", "-I"):
            flag += following
        if flag in _TAKES_A_VALUE:
            yield from (flag, _as_one_path(following))
        elif flag.startswith("-D"):
            yield _define_flag(flag[2:])
        elif _SHARED_FLAG.fullmatch(flag):
            yield flag[:2] + _as_one_path(flag[2:])
        elif flag == "-fopenmp":
            yield "-Xcompiler=-fopenmp"


def _as_one_path(text: str) -> str:
    """Quotes a path with commas, at which nvcc would split an option's value."""
    return f'"{text}"' if "," in text else text


def _define_flag(define: str) -> str:
    """The flag that gives nvcc's preprocessor exactly this macro.

    nvcc splits the value at commas and removes backslashes. It then puts it between double quotes for a shell, and
    escapes only the quotes in it.
    """
    for_shell = re.sub(r"[\\$`]", r"\\\g<0>", define)
    return "-D" + re.sub(r'[\\,"]', r"\\\g<0>", for_shell)


class Toolkit:
    """An installed CUDA toolkit: its nvcc, and the folders of its headers and libraries."""

    def __init__(self, nvcc: list[str]) -> None:
        self.nvcc = nvcc
        # A dry run prints the toolkit's folders. nvcc's own path cannot tell them, since it may be a script or a link.
        command = [*nvcc, "--dryrun", "-x", "cu", "-c", os.devnull]
        result = run_tool(command)
        if result.status:
            raise Error(f"{nvcc[0]} does not work: {result.errors.strip()[-300:]}", hint=_HOW_TO_GET_NVCC)
        settings = dict(_DRY_RUN_SETTING.findall(result.errors))
        major = re.search(r"__CUDACC_VER_MAJOR__=(\d+)", result.errors)
        # Libraries such as cuBLAS may have come as wheels, with PyTorch, even where nvcc has not.
        wheels = [folder for folder in nvidia_wheel_folders() if major and folder.name == f"cu{major[1]}"]
        homes = [*([Path(settings["TOP"].strip())] if "TOP" in settings else []), *wheels]
        headers = shlex.split(f"{settings.get('INCLUDES', '')} {settings.get('SYSTEM_INCLUDES', '')}")
        libraries = [flag[2:] for flag in shlex.split(settings.get("LIBRARIES", ""))]
        self.include_dirs = _existing_folders(
            [*(flag.removeprefix("-I") for flag in headers), *(wheel / "include" for wheel in wheels)]
        )
        self.library_dirs = _existing_folders(
            [*libraries, *(home / name for home in homes for name in ("lib64", "lib"))]
        )
        self.library_dirs.sort(key=lambda folder: folder.name == "stubs")  # a real library beats its stub

    @classmethod
    def find(cls) -> Toolkit | None:
        nvcc = nvcc_command()
        return cls(nvcc) if nvcc else None

    def add_to(self, settings: BuildSettings, module: str) -> None:
        """Changes the settings so that the host compiler finds the toolkit's headers, and the linker its libraries."""
        settings.sources = [source for source in settings.sources if source not in settings.cuda.included_sources]
        settings.compile_args += [flag for folder in self.include_dirs for flag in ("-isystem", str(folder))]
        runtime = re.findall(r"-?-cudart[= ](static|shared|none)\b", " ".join(_users_nvcc_flags(settings))) or [
            "static"
        ]
        from_toolkit = [name for name in settings.libraries if _TOOLKIT_LIBRARY.fullmatch(name)]
        settings.libraries = [name for name in settings.libraries if name not in from_toolkit]
        for name in dict.fromkeys([*from_toolkit, *_RUNTIMES[runtime[-1]]]):
            settings.link_args += self._link_args(name, settings.library_dirs, module)

    def _find_library(self, name: str, users_folders: list[Path]) -> Path | None:
        """Finds the file of a library. In a wheel, it has only a name with a version, which `-l` would not find."""
        for folder in (*users_folders, *self.library_dirs):
            for pattern in (f"lib{name}.so", f"lib{name}.so.*", f"lib{name}.a"):
                if found := sorted(folder.glob(pattern)):
                    return found[0]
        return None

    def _link_args(self, name: str, users_folders: list[Path], module: str) -> list[str]:
        """The arguments that link one library, and that let the loader find it later."""
        path = self._find_library(name, users_folders) if _TOOLKIT_LIBRARY.fullmatch(name) else None
        if path is None:
            return [f"-l{name}"]
        folders = [] if path.suffix == ".a" or path.parent.name == "stubs" else [str(path.parent)]
        if folders and path.parents[2].name == "nvidia":
            # The library is from a wheel. Wherever the module is installed, that wheel is in the same site-packages.
            folders.insert(0, "/".join(["$ORIGIN", *[".."] * module.count("."), *path.parts[-4:-1]]))
        return [str(path), *(flag for folder in folders for flag in ("-Xlinker", "-rpath", "-Xlinker", folder))]

    def architectures_for(self, present: Sequence[int]) -> tuple[str, ...]:
        """What to build for GPUs of these architectures. It is empty if one is so new that only PTX can serve it."""
        known = [int(number) for number in re.findall(r"\bsm_(\d+)\b", run_tool([*self.nvcc, "--list-gpu-code"]).out)]
        usable = [number for number in present if number >= min(known, default=0)]  # an old GPU may drive the display
        return tuple(map(str, usable)) if set(usable) <= set(known) else ()

    def compile(self, source: Path, settings: BuildSettings, host_flags: list[str]) -> list[str]:
        """The command that compiles a .cu file, without `-o`."""
        users_flags = _users_nvcc_flags(settings)
        standard = [flag for flag in _shared_flags(host_flags) if flag.startswith("-std=")][-1:] or ["-std=c++17"]
        host_compiler = flags_from("CXX") if len(flags_from("CXX")) == 1 and not os.environ.get("NVCC_CCBIN") else []
        return [
            *self.nvcc,
            *_unless_given("std", standard, users_flags),
            *_unless_given(r"O\d|optimize", ["-O3"], users_flags),
            *architecture_flags(settings),
            *_unless_given("ccbin|compiler-bindir", [f"-ccbin={name}" for name in host_compiler], users_flags),
            "-Xcompiler=-fPIC,-fvisibility=hidden",
            "-DNDEBUG",
            *(f"-I{_as_one_path(str(folder))}" for folder in dict.fromkeys([*settings.include_dirs, INCLUDE_FOLDER])),
            *_passed_on_flags(settings, host_flags),
            *users_flags,
            "-c",
            str(source),
        ]


def _unless_given(pattern: str, defaults: Sequence[str], users_flags: Sequence[str]) -> Sequence[str]:
    """nvcc refuses an option that it gets twice, so a default is left out if the user has given that option."""
    return () if any(re.match(f"--?(?:{pattern})", flag) for flag in users_flags) else defaults


def architecture_flags(settings: BuildSettings) -> Sequence[str]:
    flags = list(_flags_for(named_architectures(settings) or ["all-major"]))
    return _unless_given("arch|gpu-architecture|gencode|generate-code", flags, _users_nvcc_flags(settings))


def declared_flags(settings: BuildSettings) -> list[str]:
    """The declaration's flags for an nvcc that another build system runs, without the architectures."""
    standard = [flag for flag in _shared_flags(settings.compile_args) if flag.startswith("-std=")][-1:]
    shared = [*_unless_given("std", standard, settings.cuda.args), *_passed_on_flags(settings, settings.compile_args)]
    return [*shared, *settings.cuda.args]


def _passed_on_flags(settings: BuildSettings, host_flags: Sequence[str]) -> list[str]:
    """What nvcc shares with the host compiler, apart from the C++ standard."""
    defines = [_define_flag(define) for define in settings.defines]
    return [*defines, *(flag for flag in _shared_flags(host_flags) if not flag.startswith("-std="))]


def _users_nvcc_flags(settings: BuildSettings) -> list[str]:
    return [*flags_from("CUDAFLAGS"), *settings.cuda.args]


def _existing_folders(candidates: Sequence[str | Path]) -> list[Path]:
    return list(dict.fromkeys(Path(path).resolve() for path in candidates if os.path.isdir(path)))
