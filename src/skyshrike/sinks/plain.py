"""Keeping text from the air or a file as text."""


def printable(text: str) -> str:
    r"""`text` on one line, with nothing that a terminal would obey.

    >>> printable("café\x1b[2J\n")
    'café\\x1b[2J\\n'
    """
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


def inert(cell: str) -> str:
    """`cell` such that a spreadsheet will not run it as a formula.

    >>> inert("=1+1"), inert("10.0.0.1")
    ("'=1+1", '10.0.0.1')
    """
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
