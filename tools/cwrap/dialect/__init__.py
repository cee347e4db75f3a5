"""Puts a header that only C accepts into C++. Function bodies and initialisers stay with the C compiler."""
