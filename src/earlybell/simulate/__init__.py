"""The demo school. Every person and event in it is simulated."""
