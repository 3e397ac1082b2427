"""Predictive distributions, and the monotone transforms they pass through."""
