"""Validation schemes: ways to hold training rows out, each as some new rows will be predicted."""
