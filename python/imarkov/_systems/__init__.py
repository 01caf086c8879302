"""Systems of components: their queries, their product chains, and their reports."""
