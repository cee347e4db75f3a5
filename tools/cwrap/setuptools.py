"""Builds declarations as part of a package.

setup(ext_modules=[CwrapExtension("blas.yaml")], cmdclass={"build_ext": build_ext})
"""

from __future__ import annotations

import copy
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from setuptools import Extension
from setuptools.command.build_ext import build_ext as _build_ext
from setuptools.errors import CompileError

from cwrap.headers.files import HeaderFiles
from cwrap.model.errors import Error
from cwrap.model.nodes import Module
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin
from cwrap.toolchain.cache import locked
from cwrap.toolchain.compiler import ABI3_PYTHON
from cwrap.toolchain.environment import module_suffix, remove_other_abi
from cwrap.toolchain.files import write_files
from cwrap.toolchain.steps import forget_build
from cwrap.workflow.building import build
from cwrap.workflow.folder import OutputFolder
from cwrap.workflow.generation import Generation

__all__ = ["CwrapExtension", "build_ext"]


class _ExtensionKeywords(Plugin):
    """Adds the keywords of an Extension to the declaration's."""

    def __init__(self, extension: Extension) -> None:
        self.extension = extension

    def process_module(self, module: Module, out: Output) -> None:
        given = self.extension
        run_paths = [f"-Wl,-rpath,{folder}" for folder in given.runtime_library_dirs]
        out.link(
            sources=[Path(source).resolve() for source in given.sources],
            include_dirs=[Path(folder).resolve() for folder in given.include_dirs],
            library_dirs=[Path(folder).resolve() for folder in given.library_dirs],
            libraries=given.libraries,
            defines=[name if value is None else f"{name}={value}" for name, value in given.define_macros],
            compile_args=[*(f"-U{name}" for name in given.undef_macros), *given.extra_compile_args],
            link_args=[*given.extra_objects, *run_paths, *given.extra_link_args],
        )


class CwrapExtension(Extension):
    """The module of one declaration file, which gives its name, sources and flags.

    `abi3` builds one binary for Python 3.11 and later. `generated` is a folder that gets a copy of
    the wrappers. Other keywords are those of `Extension`, and add to the declaration's.
    """

    def __init__(
        self,
        declaration: str | os.PathLike[str],
        *,
        target: str = "cpython",
        plugins: Iterable[Plugin] = (),
        abi3: bool = False,
        generated: str | os.PathLike[str] | None = None,
        **keywords: Any,
    ) -> None:
        keywords.setdefault("py_limited_api", abi3)
        super().__init__("", keywords.pop("sources", []), **keywords)
        self._recipe = Path(declaration), target, [_ExtensionKeywords(copy.copy(self)), *plugins]
        self._generation = self._plan()
        self._generated = generated
        self.name = self._generation.name
        self.sources = _project_files(self._generation)  # which is how setuptools fills the sdist

    def _plan(self, *more: Plugin) -> Generation:
        path, target, plugins = self._recipe
        try:
            return Generation(path, target, [*plugins, *more])
        except Error as error:  # this runs in setup.py, where a traceback would bury the faults
            raise SystemExit(str(error)) from None


def _project_files(generation: Generation) -> list[str]:
    """The files inside the project that the module is built from, which belong in its sdist."""
    settings, root = generation.plan.out.build, Path.cwd().resolve()
    headers = HeaderFiles(settings.include_dirs, settings.defines)
    code = [file.path for file in headers.with_includes(map(headers.read, filter(Path.is_file, settings.sources)))]
    files = {file.resolve() for file in (*generation.inputs, *code)}
    inside = [
        file for file in files if file.is_relative_to(root) and "site-packages" not in file.relative_to(root).parts
    ]
    return sorted(file.relative_to(root).as_posix() for file in inside)


class build_ext(_build_ext):
    """Builds each CwrapExtension with its stub, and any other extension as usual."""

    # Else a subclass of another name, such as scikit-build-core makes, loses its options when bdist_wheel resets it.
    command_name = "build_ext"

    def _cwrap_extensions(self) -> list[CwrapExtension]:
        return [extension for extension in self.extensions if isinstance(extension, CwrapExtension)]

    def finalize_options(self) -> None:
        self._command_line = self._options_as_keywords()  # before setuptools adds Python's own folders to them
        super().finalize_options()

    def _options_as_keywords(self) -> dict[str, Any]:
        """Turns this command's options, such as -I and -D, into the keywords of an Extension."""

        def listed(option: str, separators: str) -> list[Any]:
            value = getattr(self, option) or []
            return list(filter(None, re.split(separators, value))) if isinstance(value, str) else list(value)

        keywords = {
            "include_dirs": listed("include_dirs", os.pathsep),
            "library_dirs": listed("library_dirs", os.pathsep),
            "runtime_library_dirs": listed("rpath", os.pathsep),
            "libraries": listed("libraries", r"[,\s]+"),
            "extra_objects": listed("link_objects", r"[,\s]+"),
            "define_macros": [(macro, None) if isinstance(macro, str) else macro for macro in listed("define", ",")],
            "undef_macros": listed("undef", ","),
        }
        return {name: values for name, values in keywords.items() if values}

    def get_ext_filename(self, fullname: str) -> str:
        """From 3.15 on, setuptools' own suffix for abi3 names the platform, and older Pythons do not know it."""
        names = [self.get_ext_fullname(ext.name) for ext in self._cwrap_extensions() if ext.py_limited_api]
        if any(fullname in (name, name.rpartition(".")[2]) for name in names):  # it asks by either
            return os.path.join(*fullname.split(".")) + module_suffix(abi3=True)
        return str(super().get_ext_filename(fullname))  # type: ignore[no-untyped-call]

    def run(self) -> None:
        """Builds the extensions, and tags the wheel as abi3 if all of them use the stable ABI."""
        super().run()
        wheel: Any = self.distribution.command_obj.get("bdist_wheel")
        if (
            wheel
            and not wheel.py_limited_api
            and self._cwrap_extensions()
            and all(ext.py_limited_api for ext in self.extensions)
        ):
            wheel.py_limited_api = "cp{}{}".format(*ABI3_PYTHON)

    def build_extension(self, ext: Extension) -> None:
        if not isinstance(ext, CwrapExtension):
            super().build_extension(ext)
            return
        generation, module = ext._generation, Path(self.get_ext_fullpath(ext.name))
        if self._command_line:
            generation = ext._plan(_ExtensionKeywords(Extension("", [], **self._command_line)))
        for warning in generation.warnings:
            print(warning, file=sys.stderr)
        work = Path(self.build_temp, "cwrap", ext.name).absolute()
        try:
            if ext._generated is not None:
                OutputFolder(Path(ext._generated), [generation]).write()
            with locked(work):
                if self.force:
                    forget_build(work)
                built = build(generation, work, ext.py_limited_api)
            for warning in built.warnings:
                print(warning, file=sys.stderr)
            stubs = [_stub_beside(module), *self._stub_packages([ext])]
            write_files({module: built.binary, **dict.fromkeys(stubs, generation.files[generation.stub_path].encode())})
            remove_other_abi(module)
        except Error as error:
            raise CompileError(f"building {ext.name} failed\n{error}") from None

    def _inplace_paths(self) -> Iterator[tuple[Path, Path]]:
        """Yields each module's path in the build folder, with the path that it gets beside the sources."""
        build_py: Any = self.get_finalized_command("build_py")
        for extension in self._cwrap_extensions():
            name = self.get_ext_fullname(extension.name)
            built = Path(self.build_lib, self.get_ext_filename(name))
            yield built, Path(build_py.get_package_dir(name.rpartition(".")[0]), built.name)

    def _stub_packages(self, extensions: list[CwrapExtension]) -> list[Path]:
        """Type checkers read an installed stub only inside a package, so a top-level module gets one for it."""
        names = [self.get_ext_fullname(extension.name) for extension in extensions]
        return [Path(self.build_lib, f"{name}-stubs", "__init__.pyi") for name in names if "." not in name]

    def _stub_mapping(self) -> dict[str, str]:
        return {str(_stub_beside(built)): str(_stub_beside(placed)) for built, placed in self._inplace_paths()}

    def copy_extensions_to_source(self) -> None:
        super().copy_extensions_to_source()
        for built, placed in self._inplace_paths():
            if built.exists():  # an optional extension may have failed
                write_files({_stub_beside(placed): _stub_beside(built).read_bytes()})
                remove_other_abi(placed)

    def get_outputs(self) -> list[str]:
        return sorted(
            {*super().get_outputs(), *self._stub_mapping(), *map(str, self._stub_packages(self._cwrap_extensions()))}
        )

    def get_output_mapping(self) -> dict[str, str]:
        return super().get_output_mapping() | (self._stub_mapping() if self.inplace else {})


def _stub_beside(module: Path) -> Path:
    return module.with_name(module.name.partition(".")[0] + ".pyi")
