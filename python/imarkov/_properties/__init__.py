"""PRISM's properties, each answered by the query that has the same meaning."""
