"""The one error type that users meet."""


class EvalkitError(Exception):
    """A problem the user can fix. The message names the cause and what to do.

    Example:
        >>> try:
        ...     ek.load_cases("missing.csv")
        ... except ek.EvalkitError as error:
        ...     advice = str(error)
    """

    def _render_traceback_(self) -> list[str]:
        # IPython shows these lines in place of a traceback, which would only bury the advice.
        return [f"EvalkitError: {self}"]
