"""Knowledge distillation: a small network, the student, learns to predict as a fitted model does.

`student`, `features` and `network` predict, and import neither scikit-learn nor Numba.
`distillation` makes them.
"""
