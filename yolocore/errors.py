"""Exceptions for the two expected causes of early termination."""


class InputError(Exception):
    """Invalid input. The message is written for the user and names the cause."""


class Stopped(Exception):  # noqa: N818 - a request that was honoured, not an error
    """The caller cancelled the operation."""
