"""From files to sheets: archives, encodings, separators and headers. No meaning yet."""
