"""Input transforms: from the encoded table to the columns that a kernel sees."""
