"""The scikit-learn estimators, which join the other parts."""
