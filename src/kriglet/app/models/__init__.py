"""The models that the commands offer, built through the public API."""
