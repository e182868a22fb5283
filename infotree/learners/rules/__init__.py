"""Rule sets: the paths of a few trees, put in the order that tells most about the class."""
