"""Lists of parts, with a row for each component."""
