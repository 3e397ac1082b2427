"""The outside world: files, commands and pages. It fits and predicts through the public API."""
