"""Compiling, linking and caching."""
