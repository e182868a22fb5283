"""Growing: sort once, then count, scan and partition at each node."""
