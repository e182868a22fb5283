"""Pruning: visit a tree from the leaves up, with its training rows."""
