"""Errors that users see. Each message names the cause and the remedy."""

from dataclasses import dataclass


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


def as_request_error(error: Exception) -> RequestError:
    if isinstance(error, RequestError):
        return error
    return RequestError(f"the back end raised {type(error).__name__}: {error}")


def as_model_error(error: BaseException) -> ReasoncheckError:
    if isinstance(error, ReasoncheckError):
        return error
    return ModelError(f"the model could not be run: {type(error).__name__}: {error}")


def first_line(error: BaseException) -> str:
    """The gist of a library's error, to quote inside one of ours."""
    lines = str(error).strip().splitlines()
    if not lines:
        return type(error).__name__
    gist = lines[:2] if lines[0].endswith(":") else lines[:1]
    return " ".join(line.strip() for line in gist).rstrip(". ")


@dataclass(frozen=True)
class Fault:
    """A reason to fail the run that no gate can excuse."""

    exit_code: int
    message: str


INTERRUPTED = Fault(2, "The run was interrupted.")


def fault_of(error: BaseException) -> Fault:
    """What a run's folder says of the error that ended it."""
    if isinstance(error, ReasoncheckError):
        return Fault(error.exit_code, str(error))
    if isinstance(error, Exception):
        return Fault(3, f"The run ended on an error: {type(error).__name__}: {error}")
    return INTERRUPTED
