"""In a module of its own, so that catching it does not import SQLAlchemy."""


class RecordsError(ConnectionError):
    """The job records are out of reach."""
