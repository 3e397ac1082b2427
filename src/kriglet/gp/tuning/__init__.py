"""From an objective in θ to weighted values of θ. A point estimate is a set of one."""
