"""The report of `procrastination`."""
