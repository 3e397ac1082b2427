"""Two worked studies, which fit their models through the public API alone.

Each has the same parts: `data` finds the rows, `run` fits and scores, `figures` draws, and
`writeup` works out what the page in `templates` says.
"""
