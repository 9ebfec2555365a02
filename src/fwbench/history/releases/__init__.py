"""The history of a framework's releases: what was measured on each, and where verdicts change."""
