"""Chains and fault trees as Graphviz draws them."""
