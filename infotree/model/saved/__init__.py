"""The saved form of a model: plain data, checked as it is read."""
