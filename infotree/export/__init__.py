"""A tree or a rule set as a program: `program` lays it out, and `python` and `sql` write it."""
