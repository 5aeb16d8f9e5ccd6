"""Errors that users see. Each message names the cause and the remedy."""


class ReasoncheckError(Exception):
    """A fault that is reported as one message, without a traceback."""

    exit_code = 3


class UsageError(ReasoncheckError):
    """A bad option or file. It ends the run."""

    exit_code = 4


class ModelError(ReasoncheckError):
    """The model cannot be run at all. It ends the run."""


class RequestError(ReasoncheckError):
    """One request cannot be run. Its case is an error, and the run goes on."""


class UnsupportedError(RequestError):
    """The back end cannot serve this kind of request. Its case is skipped."""
