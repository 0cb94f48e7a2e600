"""Writes a change to a Flow into its Python source, and leaves the rest of each file byte for byte."""
