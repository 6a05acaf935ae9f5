"""How a model is tested on students that it has not seen: splits, metrics and the audits."""
