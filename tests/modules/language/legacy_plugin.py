"""The keys and types of PyTorch's 2017 declarations."""

import cwrap

FUNCTION_FLAGS = ("with_stateless", "only_stateless", "sparse", "cpu_half", "auto_gpu")


class Legacy(cwrap.Plugin):
    keys = (
        *(cwrap.Key(name, on="function", type=bool, doc="Of 2017.") for name in FUNCTION_FLAGS),
        cwrap.Key("long_args", on="argument", type=bool, doc="Of 2017."),
        cwrap.Key("wrap_dim", on="argument", type=str, doc="Wraps by the rank of a tensor."),
    )

    def get_type(self, ctype, ctx):
        if ctype.name in ("real", "accreal"):
            return cwrap.Type(via="double")
        if ctype.name == "std::vector<int>":
            return cwrap.Type(check="PyTuple_Check($arg)", unpack="unpack_ints($arg)", headers=("vector",))
        if ctype.name == "void*":
            return cwrap.Type(pack="PyLong_FromVoidPtr($result)")
        if ctype.base.startswith(("TH", "cudnn", "Convolution")):
            name = ctype.base
            return cwrap.Type(
                check=f"is_{name}($arg)",
                unpack=f"as_{name}($arg)",
                pack=f"wrap{name}($result)",
                allocate=f"new_{name}()",
            )
        return None

    def process_option(self, option, wrapper):
        for arg in option.arguments:
            if rank := arg.get("wrap_dim"):
                tensor, _, extra = rank.partition("+")
                wrapper.add(
                    cwrap.Phase.VALIDATE, f"if ({arg.var} < 0) {arg.var} += arg_{tensor}->nDimension + {extra or 0};"
                )
