"""A random forest that predicts nothing: it only measures each column's importance.

Numba renews a cached kernel when the kernel's own file changes. After editing a file that
`importance.py` compiles in, delete this folder's `__pycache__`.
"""
