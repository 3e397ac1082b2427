"""`python -m kriglet`."""

from kriglet.app.cli import main

if __name__ == "__main__":
    main()
