"""Conditioned Gaussian processes, and the model that is a weighted list of them."""
