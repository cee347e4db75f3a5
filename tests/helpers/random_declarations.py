"""Makes random declarations, each with its C++ kernel and a NumPy function that gives the same answer.

Every function computes `y = x * factor + w + shift`, where the scalars make up the factor and the shift.
"""

import keyword
from dataclasses import dataclass, field

import numpy as np

# Ordinary names that the wrappers, the stubs, Python or a framework also have a use for.
NAMES = [
    "name",
    "op",
    "ctx",
    "self",
    "call",
    "args",
    "result",
    "stack",
    "frame",
    "module",
    "value",
    "index",
    "count",
    "type",
    "input",
    "size",
    "shape",
    "data",
    "real_",
    "info",
    "torch",
    "jax",
    "numpy",
    "os",
    "enum",
    "typing",
    "object",
    "int_",
    "list",
    "tuple",
    "max",
    "min",
    "from",
    "lambda",
    "in",
    "is",
    "def",
    "None_",
    "cls",
    "kwargs",
    "keyset",
    "func",
    "mode",
    "device",
    "dtype",
    "layout",
    "other",
    "Tensor",
    "T",
    "N",
    "view",
    "arg",
    "array",
    "entry",
    "registry",
    "call_",
    "gil",
    "fields",
    "default_",
    "float_",
    "str",
    "bytes",
    "len",
    "id",
    "out_",
    "interpreter",
    "in_dims",
    "result_",
    "class_",
    "np",
    "sys",
    "math",
    "overload",
    "Shapes",
    "print",
    "range",
    "zip",
    "all",
    "any",
]
SCALARS = {"int": "i4", "int8_t": "i1", "uint16_t": "u2", "long": "i8", "double": "f8", "float": "f4", "bool": "?"}


def in_python(name):
    return f"{name}_" if keyword.iskeyword(name) else name


@dataclass
class Scalar:
    name: str
    ctype: str
    keys: dict = field(default_factory=dict)
    fixed: object = None  # from the length `n`: its default or its value

    @property
    def is_visible(self):
        return "value" not in self.keys


class Function:
    def __init__(self, rng, name, kernel):
        self.name, self.kernel = name, kernel
        self.x, self.y, self.w, self.n, *others = rng.sample([word for word in NAMES if word != "result"], 7)
        self.dtypes = rng.choice([None, ["float32"], ["float32", "float64"], ["int32", "float32"]])
        self.has_batch = rng.random() < 0.6
        self.writes = rng.choice(["output", "output", "output", "in place", "copy"])
        self.x_keys = rng.choice([{}, {}, {"convert": True}]) if self.writes == "output" else {}
        self.w_keys = rng.choice(
            [None, {}, {"convert": True}, {"default": None}, {"nullable": True}, {"kwarg_only": True}]
        )
        self.returns_count = rng.random() < 0.3
        self.has_hook = rng.random() < 0.4
        self.has_workspace = rng.random() < 0.2
        self.scalars = [self._scalar(rng, name) for name in others[: rng.randrange(4)]]
        self.backward = rng.random() < 0.5 and "int32" not in (self.dtypes or ())
        self.batched = self.has_batch and rng.random() < 0.6
        self.rng = rng

    def _scalar(self, rng, name):
        scalar = Scalar(name, rng.choice(list(SCALARS)))
        literal = {"bool": True, "double": 0.5, "float": 0.5}.get(scalar.ctype, 2)
        how = rng.choice(["plain", "plain", "literal", "computed", "value"])
        if how == "literal" or (how != "plain" and scalar.ctype == "bool"):
            scalar.keys, scalar.fixed = {"default": literal}, lambda n: literal
        elif how != "plain":
            key = "value" if how == "value" else "default"
            scalar.keys, scalar.fixed = {key: f"6 / (arg_{self.n} + 1)"}, lambda n: 6 // (n + 1)
        if scalar.is_visible and rng.random() < 0.3:
            scalar.keys["kwarg_only"] = True
        return scalar

    def _array(self, name, const, **keys):
        shape = "[...]" * self.has_batch + f"[{self.n}]"
        return {"arg": f"{'const ' * const}{'real' if self.dtypes else 'float'} {name}{shape}", **keys}

    def _declaration(self, name, arrays, with_w):
        first = arrays[0]["arg"].partition("[")[0].split()[-1]
        element = "real" if self.dtypes else "float"
        arguments = [f"CONSTANT view_{first}.batch", f"int {self.n}", *arrays]
        w = {"arg": f"const {element} {self.w}[{self.n}]", **self.w_keys} if with_w else "CONSTANT nullptr"
        arguments += [w, *({"arg": f"{scalar.ctype} {scalar.name}", **scalar.keys} for scalar in self.scalars)]
        declaration = {"name": name, "cname": f"{self.kernel}<{element}>", "arguments": arguments}
        return (
            declaration | ({"dtypes": self.dtypes} if self.dtypes else {}) | ({"batched": True} if self.batched else {})
        )

    def declarations(self):
        arrays = {
            "output": [self._array(self.x, True, **self.x_keys), self._array(self.y, False, output=True)],
            "in place": [self._array(self.x, False), "argument 2"],
            "copy": [self._array(self.x, False, copy=True, output=True), "argument 2"],
        }[self.writes]
        forward = self._declaration(self.name, arrays, self.w_keys is not None)
        if self.returns_count:
            forward["return"] = "int"
        if self.has_hook:
            forward["before_call"] = f'CWRAP_CHECK(arg_{self.n} != 4, "four");'
        if self.has_workspace:
            forward["arguments"].append({"arg": f"double scratch[2 * {self.n}]", "workspace": True, "pass": False})
        if not self.backward:
            return [forward]
        made = self.y if self.writes == "output" else self.x
        if made == self.x:
            return [forward | {"backward": self.name}] if self.writes == "in place" else [forward]
        grads = [
            self._array(f"grad_{in_python(made)}", True),
            self._array(f"grad_{in_python(self.x)}", False, output=True),
        ]
        backward = self._declaration(f"{self.name}_backward", grads, False)
        backward["cname"] = backward["cname"].replace(">", ", false>")
        return [forward | {"backward": backward["name"]}, backward]

    def code(self):
        parameters = "".join(f", {scalar.ctype} s{i}" for i, scalar in enumerate(self.scalars))
        factor = "".join(f" + s{i}" for i in range(len(self.scalars)))
        return (
            f"template <class E, bool forward = true>\n"
            f"int {self.kernel}(int64_t rows, int n, const E* x, E* y, const E* w{parameters}) {{\n"
            f"  for (int64_t i = 0; i < rows * n; i++) y[i] = E(x[i] * (1.0{factor}) + (w ? w[i % n] : 0) + forward);\n"
            f"  return n;\n}}\n"
        )

    def good_call(self, n=3):
        """Returns the keyword arguments of a valid call, the factor that its scalars make, and the expected y."""
        rng = self.rng
        dtype = "int32" if "int32" in (self.dtypes or ()) and rng.random() < 0.5 else "float32"
        shape = (*(rng.choice([(), (2,), (2, 1), (0,)]) if self.has_batch else ()), n)
        x = np.arange(np.prod(shape), dtype=dtype).reshape(shape)
        arguments, w, factor = {self.x: x}, 0, 1.0
        if self.w_keys is not None:
            is_none = ("default" in self.w_keys or "nullable" in self.w_keys) and rng.random() < 0.5
            w = 0 if is_none else np.arange(n, dtype=dtype)
            if not is_none or "nullable" in self.w_keys:
                arguments[self.w] = None if is_none else w
        for scalar in self.scalars:
            if scalar.fixed and (not scalar.is_visible or rng.random() < 0.5):
                factor += scalar.fixed(n)
                continue
            value = rng.random() < 0.5 if scalar.ctype == "bool" else rng.randrange(5)
            arguments[scalar.name] = rng.choice([value, np.dtype(SCALARS[scalar.ctype]).type(value)])
            factor += value
        return {in_python(name): value for name, value in arguments.items()}, factor, (x * factor + w + 1).astype(dtype)

    def bad_calls(self):
        """Yields the keyword arguments of invalid calls, each with the type of the exception that it must raise."""
        good = self.good_call()[0]
        x = in_python(self.x)
        yield good | {x: good[x].astype("complex64")}, TypeError
        yield good | {x: "text"}, TypeError
        yield good | {x: good[x].sum(dtype=good[x].dtype)[...]}, ValueError
        yield good | {"unknown": 1}, TypeError
        yield {name: value for name, value in good.items() if name != x}, TypeError
        if self.w_keys is not None:
            yield good | {in_python(self.w): np.zeros(7, good[x].dtype)}, ValueError
        if self.has_hook and (four := self.good_call(4))[2].size:
            yield four[0], ValueError
        for scalar in filter(lambda scalar: scalar.is_visible, self.scalars):
            wrong = [("text", TypeError), (1j, TypeError), (None, TypeError)]
            wrong += {
                "bool": [(1, TypeError)],
                "float": [(1e300, OverflowError)],
                "double": [(10**400, OverflowError)],
            }.get(scalar.ctype, [(1.5, TypeError), (2**63, OverflowError), (-(2**70), OverflowError)])
            for value, error in wrong:
                yield good | {in_python(scalar.name): value}, error


def random_functions(rng, count):
    kernels = rng.sample(["stack", "call", "result", "torch", "frame", "args", "places", "gil", "module"], 4)
    kernels += [f"kernel{number}" for number in range(count - len(kernels))]
    return [Function(rng, name, kernel) for name, kernel in zip(rng.sample(NAMES, count), kernels, strict=True)]
