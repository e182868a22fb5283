"""Kernels: plain Python functions that run as machine code, compiled when the package is built."""
