"""Tables with a row for each student or clip, whose columns are the user's own."""
