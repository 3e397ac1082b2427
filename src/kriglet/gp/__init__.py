"""The mathematics of Gaussian processes, with no policy."""
