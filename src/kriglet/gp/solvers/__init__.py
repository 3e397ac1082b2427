"""From targets and noise variances to likelihoods, held-out values and predictions."""
