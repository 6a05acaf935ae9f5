"""Action logs, tables of clips and observers' codes, joined into one study."""
