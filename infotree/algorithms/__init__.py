"""What each algorithm decides, as small functions of counts."""
