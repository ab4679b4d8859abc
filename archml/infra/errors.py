"""The failures that a user is told about in a sentence, without a traceback."""


class ArchmlError(Exception):
    """A failure of the host or of a service. The command exits with status 1."""

    exit_status = 1


class InputError(ArchmlError):
    """Bad input. The message names the file, the place and the remedy; the status is 2."""

    exit_status = 2
