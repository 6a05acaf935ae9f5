"""How many of a class will fail. The ranking plays no part: ranks hide a weak cohort."""
