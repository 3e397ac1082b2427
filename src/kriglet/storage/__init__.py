"""Model files: a zip archive of JSON and NumPy arrays, which runs no code when it is opened."""

from kriglet.storage.archive import FORMAT, load, save

__all__ = ["FORMAT", "load", "save"]
