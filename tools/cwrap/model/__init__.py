"""Frozen declarations, and the small languages inside them. Imports no other layer."""
