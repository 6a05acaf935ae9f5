"""Reading actions in their order, with who did them and how each student fared."""
