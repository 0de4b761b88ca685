"""The errors that daskgrn raises on purpose. Each message is one line: the cause, then the fix."""


class DaskgrnError(Exception):
    """A failure that the message explains without a traceback."""


class InputError(DaskgrnError, ValueError):
    """A mistake in the user's data or options."""


class StoreError(DaskgrnError):
    """A stored run is unfinished or damaged."""


class TaskError(DaskgrnError):
    """A task kept failing. Finished blocks are kept, so the same command resumes."""


class SupersededError(DaskgrnError):
    """A newer run took over the store."""


class TooFewGenesError(InputError):
    """Fewer than three genes are usable, so there is no triplet."""


class NoMatchError(InputError):
    """A list or a prior names nothing that a run has. Another group's run may."""
