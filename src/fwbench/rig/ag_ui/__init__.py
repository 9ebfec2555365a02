"""The client of a served agent. It lives in the harness, so it outlives the server's crash as a browser does."""
