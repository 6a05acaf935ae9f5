"""A module for each platform: what its files mean."""
