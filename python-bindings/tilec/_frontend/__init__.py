"""Runs a Python function on symbolic values, which emit the tile dialect."""
