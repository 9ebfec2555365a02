"""`fwbench history`: a verb with verbs of its own."""

VERBS = ("update", "show")
HELP = "Keep and read the history of each framework's releases."
