"""What each algorithm decides, as small functions of counts.

The engine compiles these functions, and worked solutions and Dask call them, so each decision
exists once. They import only numpy and the standard library. Start with `id3.py` or `c45.py`.
"""
