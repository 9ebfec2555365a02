"""How a part of the rig declines to answer."""


class Hangup(Exception):
    """Close the connection without a reply."""


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
