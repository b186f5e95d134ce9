"""The one error that users are meant to see."""


class GazegraphError(Exception):
    """A mistake that the user can mend. The message names the cause and the fix."""
