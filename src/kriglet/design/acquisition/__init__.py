"""Acquisition functions: what a run at a setting is worth, on a logarithmic scale."""
