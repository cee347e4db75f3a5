"""The stages of a wrapper, in the order in which they run."""

from __future__ import annotations

import enum


class Stage(enum.IntEnum):
    FILE_SCOPE = 0  # not in a wrapper at all

    # Reading the arguments.
    PREPARE = enum.auto()  # aliases and locks that need no argument's value
    BEFORE_ARG_ASSIGN = enum.auto()  # the hook of that name
    UNPACK = enum.auto()  # each input becomes its arg_ variable
    ACQUIRE = enum.auto()  # the GPU and the module's turn; not sooner, since unpacking may run Python that waits
    INFER = enum.auto()  # the dimensions that the arrays' shapes give
    VALIDATE = enum.auto()  # checks of single values, and plugins' assignments
    COMPUTE = enum.auto()  # arguments with `value`
    CHECK_SHAPES = enum.auto()  # the axes whose sizes needed those values

    # Getting ready for the call.
    ALLOCATE = enum.auto()  # outputs and workspaces
    CHECK_OVERLAP = enum.auto()
    BEFORE_LOOP = enum.auto()  # under `vectorize`, the last stage that runs before any element's hook
    BEFORE_CALL = enum.auto()  # the hook of that name
    RECHECK = enum.auto()  # what a hook may have spoilt, such as a length
    CHECK_CONTENTS = enum.auto()  # the elements of arrays, as for `bounds`
    ASSEMBLE = enum.auto()  # descriptors are made, and the members of structs are filled
    COMMIT = enum.auto()  # nothing can refuse the call any more, so the caller's objects may now change

    # The call. If the GIL is released, these three run without it.
    ENTER = enum.auto()
    CALL = enum.auto()
    ADOPT = enum.auto()  # guards that free what C has returned, should anything later fail

    # After the call.
    RESUME = enum.auto()  # the same for Python objects, which need the GIL
    CHECK_RESULT = enum.auto()  # `raises`, null pointers, and exceptions from callbacks
    SUCCEED = enum.auto()  # C has done what it was asked to
    WARN = enum.auto()
    AFTER_CALL = enum.auto()  # the hook of that name
    STORE = enum.auto()  # under `vectorize`, one element's results go into the output arrays
    FINISH = enum.auto()  # the lengths of results. This runs once, after any loop


class Phase(enum.Enum):
    """The stages to which a plugin may add code. Phases outrank the order of plugins."""

    BEFORE_ARG_ASSIGN = Stage.BEFORE_ARG_ASSIGN
    VALIDATE = Stage.VALIDATE
    BEFORE_CALL = Stage.BEFORE_CALL
    CHECK_RESULT = Stage.CHECK_RESULT
    AFTER_CALL = Stage.AFTER_CALL
