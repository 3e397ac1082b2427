"""`python -m kriglet`."""

from kriglet.cli import main

if __name__ == "__main__":
    main()
