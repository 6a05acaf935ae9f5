"""From what each file holds to the four tables: one course, person and task across files."""
