"""From a table as the user has it to a matrix of numbers."""
