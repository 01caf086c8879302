"""JANI models, translated into the programs that the explorer runs."""
