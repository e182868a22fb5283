"""Boosting: whole rounds of drawing rows, growing a tree on them, and stepping downhill."""
