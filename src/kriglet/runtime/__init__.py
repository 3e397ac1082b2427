"""What every layer may use: arrays and rows, memory, threads, files and progress."""
