"""The public functions that read files: a chain or a system, and a list of parts."""
