"""AGENT-L. An app runs as the program that `program.py` generates, unless `<app>.agent` is written beside it."""
