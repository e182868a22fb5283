"""Pictures of a tree: what is shown, how it is worded, and the DOT or page that shows it."""
