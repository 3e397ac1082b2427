"""How blanks, numbers, dates, durations and labels are spelled, a whole column at a time."""
