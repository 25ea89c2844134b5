"""Lets `python -m defectbot` stand for the `defectbot` command."""

from defectbot.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
