"""The lm.nn study: what cross validation chooses for K and λ, against the test rows."""
