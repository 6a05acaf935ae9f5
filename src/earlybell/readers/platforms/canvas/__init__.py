"""Canvas: a module for each kind of download."""
