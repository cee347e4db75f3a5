"""Defines the ops, and the functions that call them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch

from . import on_replay
from .array_likes import ArrayLikes
from .flattening import flattened, with_items
from .overloads import Arguments, Overload, Parameter, choose
from .ratings import OUT_OF_RANGE
from .registry import BaseRegistry
from .torch_arguments import from_numpy, is_tensor, laid_out, numpy_as_tensors, to_schema
from .torch_autocast import Casts
from .torch_compile import FINGERPRINT
from .torch_eager import Eager, can_take_shortcut
from .torch_effects import EFFECTS, replay_refusal
from .torch_fx import is_traced_tensor, record_call, tracer_among
from .torch_numbers import GRADIENT_HINT, has_number_that_requires_grad
from .torch_op import Op, Schema

EXACT_TYPES = {"bool": (bool,), "int": (int,), "float": (float, int), "str": (str,), "char": (str,)}


class Registry(BaseRegistry):
    def __init__(self, namespace: str, schemas: dict[str, Schema]) -> None:
        super().__init__(namespace)
        self.schemas = schemas
        self.ops: dict[str, Op] = {}  # by the symbol of each overload
        # By function: the op that has all its overloads, and whether there is no other.
        self.shared_ops: dict[str, tuple[Op, bool]] = {}
        self.eager_ops: dict[Op, Eager] = {}
        # Ops cannot be taken back, so a second import of one build shares them, and another build is refused.
        loaded = vars(torch.library).setdefault("_cwrap_libraries", {})
        self.library = None if self.namespace in loaded else torch.library.Library(self.namespace, "FRAGMENT")
        if loaded.setdefault(self.namespace, (FINGERPRINT, self.library))[0] != FINGERPRINT:
            hint = "restart Python, or give the module another name"
            raise ImportError(f"torch.ops.{self.namespace} already holds the ops of another build: {hint}")
        if self.library:
            on_replay(lambda symbol: replay_refusal(self.overloads[symbol], self.ops[symbol].op))

    def define(self, name: str, listed: list[Overload]) -> Callable[..., Any]:
        overloads, own = self.compiled(listed), []
        casts = Casts(overloads)
        for op_name, schema in self.schemas.items():
            if sharing := [each for each in overloads if each.symbol in schema.symbols]:
                if self.library:
                    schema.define(self.library, op_name)
                op = Op(self, op_name, schema, sharing, casts)
                if self.library:
                    op.register(self.library, op_name)
                self.ops.update(dict.fromkeys(schema.symbols, op))
                own.append(op)
        if own and len(own[0].overloads) == len(overloads):
            self.shared_ops[name] = own[0], len(own) == 1
        is_direct = len(own) == 1 and all(self.is_direct(each) for each in overloads)
        direct = own[0].op if is_direct else None
        types = {each.name: EXACT_TYPES.get(each.kind) for each in overloads[0].parameters} if is_direct else {}
        in_order = list(types.values())
        array_likes = ArrayLikes(overloads, is_traced_tensor, from_numpy)
        has_traced = any(parameter.traced for each in overloads for parameter in each.parameters)

        def is_plain(args: Sequence[Any], kwargs: Arguments) -> bool:
            """PyTorch would take a tensor for a number, a float for a bool, and None for any tensor."""
            for allowed, value in zip(in_order, args, strict=False):
                if type(value) not in allowed if allowed else value is None:
                    return False
            for name, value in kwargs.items():
                allowed = types.get(name)
                if type(value) not in allowed if allowed else value is None:
                    return False
            return True

        def entry(*args: Any, **kwargs: Any) -> Any:
            if has_traced and torch.compiler.is_dynamo_compiling():
                args, kwargs = numpy_as_tensors(args, kwargs)
            try:
                if direct is not None and is_plain(args, kwargs):
                    return direct(*args, **kwargs)
                given, named = array_likes.as_arrays(args, kwargs)
                if not torch.compiler.is_dynamo_compiling() and (tracer := tracer_among([*given, *named.values()])):
                    return record_call(tracer, overloads, given, named)
                overload, arguments = choose(overloads, *casts.apply(given, named))
                return overload.returned(arguments, self.call(overload, arguments))
            except (RuntimeError, TypeError, ValueError, OverflowError) as error:
                if translated := self.translated(error, overloads, args, kwargs):
                    raise translated from None
                raise

        if EFFECTS is None and any(op.schema.has_effect for op in own):
            return torch.compiler.disable(entry)  # type: ignore[no-any-return]
        return entry

    def eager(self, name: str, entry: Callable[..., Any]) -> Callable[..., Any]:
        """What stands for `entry` outside torch.compile."""
        op, is_alone = self.shared_ops.get(name, (None, False))
        if op is None or not can_take_shortcut(op):
            return entry

        def explain(error: Exception, /, *args: Any, **kwargs: Any) -> None:
            if translated := self.translated(error, op.overloads, args, kwargs):
                raise translated from None
            raise error

        eager = self.eager_ops[op] = Eager(op, is_alone, explain)
        returned = [each.name for each in op.overloads[0].results if not each.saved]
        return eager.function(entry) if all(each.returns == returned for each in op.overloads) else entry

    def translated(self, error: Exception, overloads: list[Overload], args: Any, kwargs: Arguments) -> Exception | None:
        """The error as both a RuntimeError, which is all that PyTorch raises, and the type that cpython would."""
        if type(error) is TypeError and has_number_that_requires_grad([*args, *kwargs.values()]):
            return self.errors.both("TypeError", "RuntimeError", f"{error}\n{GRADIENT_HINT}")
        if type(error) in (TypeError, ValueError, OverflowError):
            return self.errors.both(type(error).__name__, "RuntimeError", str(error))
        if type(error) is NotImplementedError and "backend" in str(error):  # the op has no kernel for the device
            overload, arguments = flattened(*choose(overloads, args, kwargs))
            for each in overload.arrays:
                tensor = arguments[each.name]
                if isinstance(tensor, torch.Tensor) and tensor.device.type not in (each.device or "cpu", "meta"):
                    return self.wrong_device(overload, each, tensor, "NotImplementedError")
        if type(error) is not RuntimeError:
            return None
        if translated := self.errors.from_kernel(error, "RuntimeError"):
            return translated
        try:  # the arguments may not suit the schema
            overload, arguments = flattened(*choose(overloads, args, kwargs))
        except TypeError as wrong:
            return self.errors.both("TypeError", "RuntimeError", str(wrong))
        for each in overload.parameters:
            value = arguments[each.name]
            needs_tensor = each.kind == "array" and not (each.converts or each.traced or each.is_absent(value))
            if needs_tensor and not is_tensor(value):
                remedy = "torch.from_numpy" if type(value).__module__ == "numpy" else "torch.from_dlpack"
                message = f"{overload.name}(): {each.name} must be a tensor, got {type(value).__name__}: use {remedy}"
                return self.errors.both("TypeError", "RuntimeError", message)
            if not each.item and each.match(value) == OUT_OF_RANGE:
                message = f"{overload.name}(): {each.name} must fit {each.dtype}, got {value}"
                return self.errors.both("OverflowError", "RuntimeError", message)
        return None

    def wrong_device(self, overload: Overload, array: Parameter, tensor: Any, also: str = "RuntimeError") -> Exception:
        wanted = "a GPU" if array.device == "cuda" else "the CPU"
        actual = "the CPU" if tensor.device.type == "cpu" else tensor.device
        message = f"{overload.name}(): {array.name} must be on {wanted}, got an array on {actual}"
        return self.errors.both("ValueError", also, message)

    @staticmethod
    def is_direct(overload: Overload) -> bool:
        """Whether the op takes and returns just what the Python function does."""
        plain = not overload.has_loop and not any(
            p.enum or p.converts or p.item or p.traced or p.kind == "complex" or p.default is ...
            for p in overload.parameters
        )
        plain = plain and not any(p.kind == "int" and p.dtype == "uint64" for p in overload.parameters)
        return plain and overload.returns == [each.name for each in overload.results]

    def call(self, overload: Overload, arguments: Arguments) -> Sequence[Any]:
        args, kwargs = to_schema(overload, arguments)
        result = self.ops[overload.symbol].op(*args, **kwargs)
        return (result,) if len(overload.results) == 1 else result or ()

    def call_backward(self, overload: Overload, arguments: Arguments) -> Sequence[Any]:
        """Autograd chooses the strides of a gradient, and the forward function may have converted an input."""

        def suited(each: Parameter, value: Any) -> Any:
            if each.kind != "array" or not is_tensor(value):
                return value
            value = value if each.match(value) else value.to(getattr(torch, each.dtype))
            return value if each.looped else laid_out(value, each.fortran)

        try:
            return self.call(overload, {p.name: with_items(suited, p, arguments[p.name]) for p in overload.parameters})
        except RuntimeError as error:
            if translated := self.errors.from_kernel(error, "RuntimeError"):
                raise translated from None
            raise

    def zeros_like(self, array: Any, shape: Sequence[Any] | None = None) -> Any:
        return torch.zeros(array.shape if shape is None else shape, dtype=array.dtype, device=array.device)

    def padded(self, array: Any, lengths: Sequence[Any]) -> Any:
        return torch.nn.functional.pad(array, [side for each in reversed(lengths) for side in (0, each)])
