"""Worked solutions, building a tree by hand, and exercises."""
