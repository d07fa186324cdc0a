"""Keeping text from the air or a file as text."""

import re

# Control characters, line breaks, changes of writing direction, and undecodable bytes.
_OBEYED = re.compile(r"[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""`text` on one line, with nothing that a terminal would obey.

    >>> printable("café\x1b[2J\n")
    'café\\x1b[2J\\n'
    """
    return _OBEYED.sub(lambda match: ascii(match[0])[1:-1], text)


def inert(cell: str) -> str:
    """`cell` such that a spreadsheet will not run it as a formula.

    >>> inert("=1+1"), inert("10.0.0.1")
    ("'=1+1", '10.0.0.1')
    """
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
