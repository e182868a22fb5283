"""The compiled loops: count, scan, partition, prune and route. Only this package uses numba."""
