"""The kinds of trouble that are reported without a traceback."""

from rlgrade.results import Comparison, Reason, Status


class UserError(Exception):
    """The command cannot go on, for a cause that its user can mend."""


class Ungradable(Exception):
    """A submission has no code to grade. The message says why."""

    def __init__(self, status: Status, detail: str) -> None:
        super().__init__(detail)
        self.status = status


class Failure(AssertionError):
    """Student code failed a check. The message says what and where."""

    def __init__(
        self, message: str, reason: Reason = Reason.WRONG, comparison: Comparison | None = None
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.comparison = comparison


class PartlyRight(Failure):
    """Student code earned only this share of a check's points."""

    def __init__(self, message: str, share: float) -> None:
        super().__init__(message)
        self.share = share


class CallFailed(Failure):
    """Student code gave no result. `error` names the exception, if it raised one.

    `obstacle` says what in the grader's surroundings caused it, if anything did.
    """

    def __init__(self, message: str, reason: Reason, error: str = "", obstacle: str = "") -> None:
        super().__init__(message, reason)
        self.error = error
        self.obstacle = obstacle


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
