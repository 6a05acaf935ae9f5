"""Files and frames become the four tables.

To add a platform, write a module that fits `parts.Platform` and put it in `reading.PLATFORMS`.
"""
