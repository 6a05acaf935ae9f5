"""How students go about a task, and which ways end in stopping."""
