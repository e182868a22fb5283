"""Rule sets: the paths of a few trees, generalised and then selected."""
