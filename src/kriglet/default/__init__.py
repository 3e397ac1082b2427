"""The choices: which likelihood, holdout, members and solver a table gets, and every constant."""
