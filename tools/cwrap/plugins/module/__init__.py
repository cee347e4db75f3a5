"""The module as a whole: its headers, code, constants, exceptions and build."""
