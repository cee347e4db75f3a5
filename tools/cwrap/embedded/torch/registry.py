"""Defines a module's ops, and makes the general route of each function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch

from .. import on_replay
from ..shared.array_likes import ArrayLikes
from ..shared.overloads import choose
from ..shared.plan import Arguments, Overload
from ..shared.registry import BaseRegistry
from .arguments import from_numpy, numpy_scalars_as_tensors, to_schema
from .autocast import Casts
from .compiling import FINGERPRINT
from .effects import EFFECTS, replay_refusal
from .errors import better_error
from .fast_route import FastRoute, has_fast_route
from .fx import is_tensor_or_proxy, record_call, tracer_among
from .ops import Op, Schema


class Registry(BaseRegistry):
    def __init__(self, namespace: str, schemas: dict[str, Schema]) -> None:
        super().__init__(namespace)
        self.schemas = schemas  # by the name of the op
        self.op_of_overload: dict[str, Op] = {}  # the op that the general route calls, by the overload's symbol
        self.ops_of_function: dict[str, list[Op]] = {}
        self.fast_routes: dict[Op, FastRoute] = {}
        # Ops cannot be taken back. So a second import of one build shares them, and another build is refused.
        loaded = vars(torch.library).setdefault("_cwrap_libraries", {})
        self.library = None if self.namespace in loaded else torch.library.Library(self.namespace, "FRAGMENT")
        if loaded.setdefault(self.namespace, (FINGERPRINT, self.library))[0] != FINGERPRINT:
            hint = "restart Python, or give the module another name"
            raise ImportError(f"torch.ops.{self.namespace} already holds the ops of another build: {hint}")
        if self.library:
            on_replay(lambda symbol: replay_refusal(self.overloads[symbol], self.op_of_overload[symbol].handle))

    def define(self, name: str, declared: list[Overload]) -> Callable[..., Any]:
        """Registers the function's ops, and returns its general route. torch.compile traces that."""
        overloads = self.add_overloads(declared)
        casts = Casts(overloads)
        ops = self.ops_of_function[name] = self._define_ops(overloads, casts)
        array_likes = ArrayLikes(overloads, is_tensor_or_proxy, from_numpy)
        has_traced = any(parameter.traced for overload in overloads for parameter in overload.parameters)
        # The kernel checks each number's range anyway. Doing so here would put a bound on a symbolic length, which
        # torch.export refuses, so it is done only where the range may decide which op is called.
        checks_range = len(ops) > 1

        def call(*args: Any, **kwargs: Any) -> Any:
            if has_traced and torch.compiler.is_dynamo_compiling():
                args, kwargs = numpy_scalars_as_tensors(args, kwargs)
            try:
                given, named = array_likes.as_arrays(args, kwargs)
                if not torch.compiler.is_dynamo_compiling() and (tracer := tracer_among([*given, *named.values()])):
                    return record_call(tracer, ops, given, named)
                given, named = casts.apply(given, named)
                overload, arguments = choose(overloads, given, named, checks_range)
                return overload.returned(arguments, self.call_overload(overload, arguments))
            except (RuntimeError, TypeError, ValueError, OverflowError) as error:
                if torch.compiler.is_dynamo_compiling():  # it could not trace the making of an exception's class
                    raise
                if better := better_error(self.errors, error, overloads, args, kwargs):
                    raise better from None
                raise

        if EFFECTS is None and any(op.schema.has_effect for op in ops):  # no graph could keep its order
            return torch.compiler.disable(call)  # type: ignore[no-any-return]
        return call

    def _define_ops(self, overloads: list[Overload], casts: Casts) -> list[Op]:
        ops = []
        for name, schema in self.schemas.items():
            if served := [overload for overload in overloads if overload.symbol in schema.symbols]:
                if self.library:
                    schema.define(self.library, name)
                op = Op(self, name, schema, served, casts)
                if self.library:
                    op.register(self.library)
                self.op_of_overload.update(dict.fromkeys(schema.symbols, op))
                ops.append(op)
        return ops

    def call_overload(self, overload: Overload, arguments: Arguments) -> Sequence[Any]:
        """Calls the overload's op, and returns all its results."""
        args, kwargs = to_schema(overload, arguments)
        returned = self.op_of_overload[overload.symbol].handle(*args, **kwargs)
        return (returned,) if len(overload.results) == 1 else returned or ()

    def common_op(self, function: str) -> Op | None:
        """The op that has all of a function's overloads, if one has."""
        ops = self.ops_of_function[function]
        symbols = {overload.symbol for op in ops for overload in op.overloads}
        return ops[0] if ops and len(ops[0].overloads) == len(symbols) else None

    def fast_route(self, function: str, general: Callable[..., Any]) -> Callable[..., Any]:
        """What the function calls outside torch.compile. It is just `general` for a function without a fast route."""
        op = self.common_op(function)
        if op is None or not has_fast_route(op):
            return general
        route = self.fast_routes[op] = FastRoute(op, is_only_op=len(self.ops_of_function[function]) == 1)
        return route.for_function(general)
