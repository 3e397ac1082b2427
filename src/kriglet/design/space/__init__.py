"""The settings that may be tried, and the search among them. Nothing here knows of a model."""
