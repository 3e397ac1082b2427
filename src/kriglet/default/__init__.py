"""The choices: which likelihood, validation schemes, members and solver a table gets."""
