"""The model: what a declaration file says, as frozen objects, and the small languages inside its strings.

reader/ builds a `Module` of `Declaration`s, whose overloads are `Option`s with `Argument`s (nodes.py). The text of an
argument is C, which ctype.py and shapes.py parse:

    >>> from cwrap.model.ctype import parse_declarator
    >>> ctype, name, shape = parse_declarator("const double x[n + 1]")
    >>> ctype.name, name, shape.dimensions
    ('const double*', 'x', (Operation(operator='+', operands=(Name(name='n'), Number(value=1, text='1'))),))

Every node knows its place in the file (location.py), so that an error can point there (errors.py). This is the lowest
layer: every other may import it, and it imports none of them.
"""
