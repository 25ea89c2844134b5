"""The two ways in which work stops on purpose."""


class UsageError(Exception):
    """The run cannot go on. The message gives the place and the remedy; the exit status is 2."""


class Unanalysable(Exception):
    """One file or function cannot be analysed. The message is the reason shown in its skip."""
