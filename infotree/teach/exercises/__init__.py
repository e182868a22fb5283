"""Fresh exercises, their marking, and sheets for a class."""
