"""Judging a model on rows that it was not fitted to."""
