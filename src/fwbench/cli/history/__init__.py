"""`fwbench history`: a verb with verbs of its own."""

VERBS = ("update", "show", "sync", "accept", "news")
HELP = "Keep and read the history of each framework's releases."
