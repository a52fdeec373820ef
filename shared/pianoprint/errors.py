"""The errors that a user can put right. Each message says what is wrong and what to do next."""


class InputError(ValueError):
    """Input that cannot be used. `cause` is a short fixed word for metrics and problem types."""

    def __init__(self, message: str, cause: str = "invalid") -> None:
        super().__init__(message)
        self.cause = cause


class LimitError(InputError):
    """Input past one of the limits in the settings."""


class NotFoundError(InputError):
    """A name that refers to nothing."""


class ConflictError(InputError):
    """A change that would undo someone's work unasked."""
