"""Several models on the same held-out rows, and what can be said of their differences."""
