"""Findings become HTML, CSV and JSON."""
