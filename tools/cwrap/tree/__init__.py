"""The tree: the body of a wrapper, as statements and blocks.

Passes and plugins do not write a wrapper from top to bottom. Each adds statements to a `Body`, and says at which
`Stage` they belong and what they need. A *region* puts the statements of some stages into a block. `Body.arrange` then
sorts and nests them all:

    >>> from cwrap.tree.body import Body, Region
    >>> from cwrap.tree.nodes import BlockKind, Statement, statements_of
    >>> from cwrap.tree.stages import Stage
    >>> body = Body()
    >>> body.add(Statement("f(arg_x);", stage=Stage.CALL, needs=("arg_x",)))
    >>> body.add(Statement("double arg_x = 1;", stage=Stage.UNPACK, declares=("arg_x",)))
    >>> release, retake = Statement("ReleaseGil gil;"), Statement("gil.retake();")
    >>> body.enclose(Region(BlockKind.WITHOUT_GIL, Stage.CALL, Stage.CALL, (release,), (retake,)))
    >>> [statement.code for statement in statements_of(body.arrange())]
    ['double arg_x = 1;', 'ReleaseGil gil;', 'f(arg_x);', 'gil.retake();']

Nothing here reads meaning out of C++ that cwrap wrote. targets/ prints the tree.
"""
