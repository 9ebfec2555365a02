"""`fwbench init`: from a user's agent to the file that says how to test it."""
