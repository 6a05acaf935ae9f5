"""Who puts work off, who is going to, and what would help."""
