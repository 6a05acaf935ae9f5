"""A random forest that predicts nothing: it only measures each column's importance."""
