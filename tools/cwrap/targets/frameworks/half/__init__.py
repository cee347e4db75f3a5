"""The part of the Python half that both frameworks share.

These files run inside generated modules. They are copied there, in order, less their imports from cwrap.
"""
