"""Multiple imputation of the inputs that a row to predict does not give."""
