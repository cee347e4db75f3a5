"""Joins the layers: from a declaration file to generated files, and from those to a module."""
