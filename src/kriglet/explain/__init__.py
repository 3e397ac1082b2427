"""What a fitted Gaussian process says about itself."""
