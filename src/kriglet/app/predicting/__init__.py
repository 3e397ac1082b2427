"""`kriglet predict`: rows from a file, a future or a grid, and the results written beside them."""
