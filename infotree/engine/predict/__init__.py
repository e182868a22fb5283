"""Predicting: send new rows down fitted trees."""
