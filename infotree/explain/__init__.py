"""What a model does, in words and tables."""
