"""Plugins that rewrite or check declarations before they are analysed."""
