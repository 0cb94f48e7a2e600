"""Imported once by the science interpreter, before any library."""

import os

from . import integers

integers.install()
# There is no screen to look for.
os.environ["MPLBACKEND"] = "agg"
