"""The fitted tree as flat arrays, with node and condition views."""
