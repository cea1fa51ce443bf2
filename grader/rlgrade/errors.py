"""The two kinds of trouble that are reported without a traceback."""


class UserError(Exception):
    """The command cannot go on, for a cause that its user can mend."""


class Failure(AssertionError):
    """Student code failed a check. The message says what and where."""
