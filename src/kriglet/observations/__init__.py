"""From responses to the targets and noise variances that a solver sees, and back."""
