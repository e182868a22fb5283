"""Growing and pruning trees, rule sets and ensembles."""
