"""Each file format, brought to the same form: numbered rows of text."""
