"""Tables cut by `as_of` become one row of numbers for each student."""
