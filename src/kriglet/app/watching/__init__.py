"""`kriglet evaluate`: a saved model scored on a file of new rows."""
