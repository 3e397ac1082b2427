"""What every layer may use: array types, threads and progress."""
