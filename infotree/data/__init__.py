"""Reading files, the schema, encoding columns, and the built-in tables."""
