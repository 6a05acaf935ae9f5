"""The command line. It calls the public functions and shows what they return."""
