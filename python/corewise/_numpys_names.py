"""Empty when it runs. Its stub tells type checkers which names `_plumbing.py` takes from NumPy."""
