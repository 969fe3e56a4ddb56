"""The errors that users see."""


class FlawgateError(ValueError):
    """Something that the user can put right. The message says what was found, where, and what to do."""


class PartError(FlawgateError):
    """A row or frame that cannot be inspected. Callers that know its file use ``index`` to name it."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index = index
        self.cause = cause

    def __str__(self) -> str:
        return f"part {self.index + 1}: {self.cause}"


def require(condition: object, message: str) -> None:
    if not condition:
        raise FlawgateError(message)
