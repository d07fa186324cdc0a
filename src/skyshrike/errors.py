"""The one exception that bad input raises."""


class InputError(ValueError):
    """A file or setting cannot be used. The message is one line: what, why and the remedy."""
