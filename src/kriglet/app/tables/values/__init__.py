"""How blanks, numbers, dates and categories are spelled. Each works on a whole column of text."""
