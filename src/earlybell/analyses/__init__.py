"""Tables in, plain findings out."""
