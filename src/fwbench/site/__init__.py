"""The published site: the report, a page for each framework, and a feed of changes."""
