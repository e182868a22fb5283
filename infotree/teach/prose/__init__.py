"""The sentences, tables and formulas that explain each decision."""
