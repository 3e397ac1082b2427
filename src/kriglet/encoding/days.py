"""Dates are encoded as days since 1970. These are the other units, on average."""

YEAR = 365.2425
MONTH = YEAR / 12
SECONDS_A_DAY = 86_400
