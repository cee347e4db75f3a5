"""Loads the plugins that a declaration names, and checks that a plugin is well formed."""

from __future__ import annotations

import difflib
import importlib
import sys
import traceback
import types
import zlib
from pathlib import Path

from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.keys import Key
from cwrap.model.location import Location, Text
from cwrap.model.targets import TARGETS
from cwrap.pipeline.plugin import HOOKS, Plugin, name_of
from cwrap.pipeline.plugin_imports import PluginImports

# The hooks of PyTorch's 2017 tool, and what does their work here.
HOOKS_OF_2017 = {
    "initialize": "`__init__`; the hooks receive all they need",
    "get_type_check": "`get_type`, returning `Type(check=...)`",
    "get_type_unpack": "`get_type`, returning `Type(unpack=...)`",
    "get_return_wrapper": "`get_type`, returning `Type(pack=...)`",
    "get_wrapper_template": "`process_option`, with `wrapper.add` or `wrapper.around_call`",
    "get_assign_args": "`process_declarations`, with `argument.replace(assign_name=...)`",
    "get_arg_accessor": "`process_declarations`, with `argument.replace(value=...)`",
    "process_full_file": "`process_module`, with `out.add` or `out.file`",
    "process_single_check": "`process_option`, with `wrapper.check(Phase.VALIDATE, ...)`",
    "process_all_checks": "`process_option`, with `wrapper.check(Phase.VALIDATE, ...)`",
    "process_single_unpack": "`get_type`, returning `Type(unpack=...)`",
    "process_all_unpacks": "`process_option`, with `wrapper.add(Phase.BEFORE_CALL, ...)`",
    "process_all_call_arg": "`process_declarations`, with `option.replace(arguments=...)`",
    "process_pre_arg_assign": "`process_option`, with `wrapper.add(Phase.BEFORE_ARG_ASSIGN, ...)`",
    "process_call": "`process_option`, with `wrapper.around_call`",
    "process_option_code": "`process_option`, with `wrapper.add`",
    "process_option_code_template": "`process_option`, with `wrapper.add`",
    "process_wrapper": "`process_option`, with `wrapper.add`",
}


def crash(who: str, error: BaseException, at: Location | None) -> Error:
    """Turns an unexpected exception into a fault. In place of a traceback, it gives the plugin's line that raised."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<frozen")]
    ours = str(Path(__file__).parents[1])
    frame = next((frame for frame in reversed(frames) if not frame.filename.startswith(ours)), frames[-1])
    hint = None if isinstance(error, SyntaxError) else f"raised at {frame.filename}:{frame.lineno}: {frame.line}"
    return Error(f"{who} raised {type(error).__name__}: {error}", at, hint)


class PluginLoader:
    """Finds the class that `file.py:Class` or `package.module:Class` names, and remembers the files that it read."""

    def __init__(self) -> None:
        self.files: dict[Path, types.ModuleType] = {}
        self.imports = PluginImports()

    def load(self, spec: str) -> type[Plugin]:
        """A file is relative to the declaration that names it, or for a command line, to the current folder."""
        at = spec.at if isinstance(spec, Text) else None
        folder = at.source.folder if at else Path.cwd()
        where, _, class_name = spec.rpartition(":")
        if not where or not class_name.isidentifier():
            raise Error(f"'{spec}' names no plugin", at, "write `my_plugin.py:Class` or `package.module:Class`")
        try:
            module = self._run_file(folder / where) if where.endswith(".py") else self._import(where)
        except Error as error:
            raise error.placed(at) from None
        except (Exception, SystemExit) as error:
            raise crash(f"loading the plugin '{spec}'", error, at) from None
        found = getattr(module, class_name, None)
        if not (isinstance(found, type) and issubclass(found, Plugin)):
            plugins = [
                name for name, value in vars(module).items() if isinstance(value, type) and issubclass(value, Plugin)
            ]
            message = f"'{where}' has no subclass of cwrap.Plugin named '{class_name}'"
            raise Error(message, at, suggest_or_list(class_name, plugins))
        return found

    def _import(self, name: str) -> types.ModuleType:
        module = importlib.import_module(name)
        if getattr(module, "__file__", None):
            self.files[Path(str(module.__file__))] = module
        return module

    def _run_file(self, path: Path) -> types.ModuleType:
        """Runs the source every time: cached bytecode misses an edit made within the same second."""
        path = path.resolve()
        if path not in self.files:
            if not path.is_file():
                raise Error(
                    f"the plugin file '{path}' does not exist",
                    hint="a path is relative to the file that names it, or to the current folder",
                )
            self.imports.search(path.parent)
            module = types.ModuleType(f"_cwrap_plugin_{zlib.crc32(bytes(path)):08x}")
            module.__file__ = str(path)
            sys.modules[module.__name__] = module  # dataclasses and type hints look their module up there
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
            self.files[path] = module
        return self.files[path]


def instantiate(plugin: object, at: Location | None) -> Plugin:
    """Takes a plugin or its class, and gives a plugin whose form has been checked."""
    if isinstance(plugin, type) and issubclass(plugin, Plugin):
        try:
            plugin = plugin()
        except Exception as error:
            raise crash(f"creating the plugin {getattr(plugin, '__name__', '')}", error, at) from None
    if not isinstance(plugin, Plugin):
        raise Error(f"{plugin!r} is not a plugin", at, "derive its class from cwrap.Plugin")
    _check_form(plugin, at)
    return plugin


def _check_form(plugin: Plugin, at: Location | None) -> None:
    """A misspelt hook would never be called, and nobody would notice, so that is an error."""
    name = name_of(plugin)
    for attribute in dir(type(plugin)):
        if attribute in HOOKS_OF_2017:
            message = f"the plugin {name} has `{attribute}`, a hook of the 2017 tool that nothing calls"
            raise Error(message, at, f"use {HOOKS_OF_2017[attribute]}")
        if attribute not in HOOKS and attribute[0] != "_" and callable(getattr(type(plugin), attribute)):
            for hook in difflib.get_close_matches(attribute, HOOKS, n=1, cutoff=0.85):
                message = f"the plugin {name} has `{attribute}`, which is not a hook"
                raise Error(message, at, f"did you mean `{hook}`? Start a helper's name with `_`")
    for attribute, item in (("keys", Key), ("before", str), ("after", str), ("replaces", str)):
        value = getattr(plugin, attribute)
        if not isinstance(value, tuple | list) or not all(isinstance(found, item) for found in value):
            raise Error(f"{name}.{attribute} must be a tuple of {item.__name__}", at, "a tuple of one needs a comma")
    for target in plugin.targets or ():
        if target not in TARGETS:
            raise Error(f"{name}.targets has the unknown target '{target}'", at, suggest_or_list(target, TARGETS))
