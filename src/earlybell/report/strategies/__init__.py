"""What `strategies` shows and writes."""
