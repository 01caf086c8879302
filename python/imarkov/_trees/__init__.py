"""Components and gates, as users describe them. They hold numbers, and solve nothing."""
