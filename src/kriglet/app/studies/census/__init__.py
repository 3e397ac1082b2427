"""The census study: Gaussian process kernels and tunings, on the prices of houses."""
