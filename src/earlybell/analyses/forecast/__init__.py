"""From one row per student: who will fail, and how many."""
