"""Detecting off-task or any other coded behaviour in clips of work."""
