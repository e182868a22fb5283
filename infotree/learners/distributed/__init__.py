"""Fitting and predicting on Dask DataFrames. Nothing else imports Dask.

A fit surveys the table (`survey`), encodes it compactly (`coding`), grows the top of the tree from
count tables (`counts`, `deciding`, `trunk`) and finishes the rest on the workers (`subtrees`).
Last it tries raising subtrees at the top (`raising`). `fitting` runs these passes.
"""
