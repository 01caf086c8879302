"""Fault trees in the formats Galileo and Open-PSA."""
