"""Who is at risk of failing: the weekly list, and learning it from finished courses."""
