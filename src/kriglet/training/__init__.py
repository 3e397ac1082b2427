"""From a dataset to a model: what to fit, tuning it, and the choices made from held-out rows."""
