"""Linear models on plain matrices: ridge, polynomials, and ridge plus neighbours' residuals."""
