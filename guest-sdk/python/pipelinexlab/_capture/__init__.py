"""Finds what a Function refers to, and writes it in the format of `_source`."""
