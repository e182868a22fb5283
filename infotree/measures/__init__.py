"""Entropy and what derives from it."""
