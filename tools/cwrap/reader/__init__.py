"""Reads `.yaml` and `.cwrap` files into the model.

Reading has two steps, because a file names the plugins whose keys it may use:
`read_documents`, then `build_module`.
"""
