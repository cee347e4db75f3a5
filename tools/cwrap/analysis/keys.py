"""The keys that decide a signature. A key that only adds statements is defined beside its pass or its plugin."""

from __future__ import annotations

from typing import Literal, Required, TypedDict

from cwrap.model.keys import Code, Key, Rule


class ReturnKeys(TypedDict, total=False):
    type: Required[Code]
    free: Code
    nullable: bool
    borrowed: bool
    strides: list[Code]


class LaunchKeys(TypedDict, total=False):
    grid: Required[list[Code]]
    block: Required[list[Code]]
    cluster: list[Code]
    shared: Code
    cooperative: bool | Code
    programmatic: bool | Code


class CaseKeys(TypedDict, total=False):
    when: Code
    cname: Code
    launch: LaunchKeys


class CudaKeys(TypedDict, total=False):
    archs: list[str]
    args: list[str]
    optional: bool


# Where an argument's value comes from, and what C gets.
OUTPUT = Key(
    "output", on="argument", type=bool, doc="The wrapper makes it, the kernel fills it, and Python gets it back."
)
WORKSPACE = Key(
    "workspace", on="argument", type=bool, doc="A scratch array of the declared shape, never seen by Python."
)
WHEN = Key(
    "when",
    on="argument",
    type=Code,
    doc="On an output or a workspace: a dimension expression. Where it is false, C gets a null pointer, Python `None`.",
)
VALUE = Key("value", on="argument", type=Code, doc="Hides the argument from Python; this C++ expression computes it.")
PASS = Key("pass", on="argument", type=bool | Code, doc="The C++ text in the call; false to leave the argument out.")
CAST_CONST = Key(
    "cast_const",
    on="function",
    type=bool,
    doc="What is declared `const` may go to a parameter that C forgot to mark so.",
)
CONVENTION = Key(
    "convention",
    on="function",
    type=Literal["c", "fortran", "intel_fortran", "f2c"],
    doc="`fortran` passes scalars by address and appends the lengths of text, and needs no header. "
    "`intel_fortran` (MKL) and `f2c` differ from it in how a function returns its result.",
)

# Python's parameters.
SIGNATURE = Key(
    "signature", on="function", type=str, doc="Python's order, where it is not C's: `(x, /, n, *, a) -> (w, return)`."
)
DEFAULT = Key(
    "default",
    on="argument",
    type=Code,
    doc="A literal or a C++ expression; a literal for text and enums; `zeros` for an array with `copy` and `output`.",
)
KWARG_ONLY = Key("kwarg_only", on="argument", type=bool, doc="The argument is given by keyword only.")
NULLABLE = Key(
    "nullable", on="argument", type=bool, doc="`None` becomes a null pointer, as does a gradient that is not needed."
)

LIST = Key("list", on="argument", type=Code, doc="Python passes a list or a tuple of this many; C gets their address.")
TRACED = Key("traced", on="argument", type=bool, doc="The frameworks also take this number as an array of rank 0.")

# Arrays.
LAYOUT = Key(
    "layout",
    on="argument",
    type=Literal["C", "F", "C_padded", "F_padded", "rows", "strided", "any"],
    doc="The strides that the kernel can take. Default: `C`.",
)
CONVERT = Key(
    "convert",
    on="argument",
    type=bool | Literal["layout", "unsafe"],
    doc="On a const array: copy a list, or another layout or dtype. `layout` keeps the dtype; `unsafe` rounds.",
)
COPY = Key(
    "copy",
    on="argument",
    type=bool | Code,
    doc="The kernel gets a private, writable, converted copy. Also a C++ condition, or with `output`, `if_needed`.",
)
LIKE = Key("like", on="argument", type=str, doc="A new output has its axes in the order of this input's strides.")
ALIGN = Key("align", on="argument", type=int, doc="The first element lies at a multiple of this many bytes.")
UNINITIALIZED = Key("uninitialized", on="argument", type=bool, doc="Do not zero an output or a workspace.")

AS = Key(
    "as",
    on="argument",
    type=Code | dict[str, Code],
    doc="C takes the array through this descriptor, which is a type with `array`. May be a mapping by dtype.",
)

# Fields and parts.
INIT = Key(
    "init", on="argument", type=Code, doc="With `fields`: a C function that is first called on the struct's address."
)
FROM = Key(
    "from",
    on="argument",
    type=Code,
    doc="In `struct` or `parts`: the attribute or key that has it, such as `shape[0]`.",
)

# Python's results.
RETURN = Key(
    "return",
    on="function",
    type=Code | ReturnKeys,
    doc="A C type, `self`, `argument 0,1`, or a mapping of `type`, `free`, `nullable`, `borrowed` and `strides`. "
    "Default: `void`.",
)
RAISES = Key(
    "raises",
    on="function",
    type=list[Rule],
    doc="When to raise after the call: mappings of `when`, `type`, `message`, `errno` and `keep_result`.",
)
WARNS = Key(
    "warns", on="function", type=list[Rule], doc="As `raises`, but warns and goes on. Default `type`: `RuntimeWarning`."
)
KEEP_RESULT = Key(
    "keep_result", on="function", type=bool, doc="With `raises` or `warns`: return the integer result too."
)
TRIM = Key("trim", on="argument", type=Code, doc="On a one-dimensional output: its length after the call.")

# Ownership.
CONSTRUCTOR = Key(
    "constructor", on="function", type=bool, doc="The function is the constructor of the handle it yields."
)
CONSUMES = Key("consumes", on="argument", type=bool, doc="C takes this handle over; the Python object is closed.")
KEEP_ALIVE = Key(
    "keep_alive",
    on="argument",
    type=bool | Literal["latest"],
    doc="The new handle, or else `self` or the first, holds this. `latest`: only the last. `false`: it is no parent.",
)

# How the function gets into the module, and what the frameworks may do with it.
DEFINED_IF = Key(
    "defined_if", on="function", type=Code, doc="A preprocessor condition under which the function exists."
)
ONLY_REGISTER = Key(
    "only_register", on="function", type=bool, doc="No wrapper: register the hand-written function `name`."
)
METHOD_FLAGS = Key("method_flags", on="function", type=Code, doc="With `only_register`: flags added to `METH_VARARGS`.")
ALL_METHOD_FLAGS = Key("override_method_flags", on="function", type=Code, doc="With `only_register`: all of the flags.")
BACKWARD = Key("backward", on="function", type=str, doc="The declared function that computes this one's gradients.")
BATCHED = Key("batched", on="function", type=bool, doc="The rows along `...` are independent of each other.")
SAVED = Key(
    "saved",
    on="argument",
    type=bool,
    doc="On an output: it is for `backward`. The frameworks keep it, and do not return it.",
)
DIFFERENTIABLE = Key(
    "differentiable",
    on="argument",
    type=bool,
    doc="`false`: this array or output is a constant to autograd, and has no gradient.",
)
STATEFUL = Key(
    "stateful",
    on="function",
    type=bool,
    doc="It has effects beyond its arguments: no framework may merge, drop or reorder its calls. "
    "True by default for a function without inputs.",
)
AUTOCAST = Key(
    "autocast",
    on="function",
    type=Literal["float16", "bfloat16", "float32", "float64"],
    doc="The dtype that floating inputs are cast to inside `torch.autocast`.",
)

# Choosing a kernel.
DTYPES = Key(
    "dtypes",
    on="function",
    type=list[str | dict[str, list[str]]],
    doc="One overload for each element type, which `real` stands for. A mapping gives types to several names.",
)
VALUES = Key(
    "values",
    on="argument",
    type=list[Code],
    doc="The only values that this integer, bool or enum may have. In `cname` and `launch`, `$name` is the constant.",
)
CASES = Key(
    "cases",
    on="function",
    type=list[CaseKeys],
    doc="Mappings of `when`, `cname` and `launch`. The first whose C++ `when` holds is called; the last needs none.",
)

# Loops.
VECTORIZE = Key(
    "vectorize",
    on="function",
    type=bool,
    doc="Numbers, structs and arrays may have more leading dimensions, which broadcast.",
)
VECTORIZE_ARGUMENT = Key("vectorize", on="argument", type=bool, doc="`false` keeps this argument one value a call.")

# GPUs.
CUDA = Key(
    "cuda",
    on="module",
    type=CudaKeys,
    doc="How nvcc builds: a mapping of `archs`, `args`, and `optional` to leave the CUDA parts out without it.",
)
DEVICE = Key("device", on="function", type=Literal["cpu", "cuda"], doc="Where its arrays, outputs and workspaces are.")
ARGUMENT_DEVICE = Key(
    "device", on="argument", type=Literal["cpu", "cuda"], doc="`cpu` keeps this array off the function's GPU."
)
LAUNCH = Key(
    "launch",
    on="function",
    type=LaunchKeys,
    doc="Calls a `__global__` function: a mapping of `grid`, `block`, `cluster`, `shared`, `cooperative` and "
    "`programmatic`. Implies `device: cuda`.",
)
SETS_STREAM = Key(
    "sets_stream",
    on="function",
    type=bool,
    doc="With `device: cuda` and no `cudaStream_t` argument: a hook or a `CONSTANT` gives C the caller's `stream`.",
)
GRAPH = Key(
    "graph",
    on="function",
    type=bool,
    doc="Whether a CUDA graph may replay it. `true` also lets XLA put it into a command buffer. "
    "Default: false if it is `stateful` or has no stream.",
)

# A key becomes known to the reader because some pass lists it. No pass acts on these, so they are listed here.
WITHOUT_PASS = (
    *(PASS, SIGNATURE, DEFAULT, KWARG_ONLY, NULLABLE, RETURN, KEEP_ALIVE),
    *(LAYOUT, LIKE, ALIGN, CONVERT, COPY, UNINITIALIZED),
    *(DEFINED_IF, ONLY_REGISTER, METHOD_FLAGS, ALL_METHOD_FLAGS),
    *(BACKWARD, BATCHED, SAVED, DIFFERENTIABLE, STATEFUL, AUTOCAST),
)
