"""Small pieces of the sentences in incidents, warnings and errors."""

MAC_COLONS = 5


def counted(count: float, noun: str) -> str:
    """
    >>> counted(1, "port"), counted(1500, "port")
    ('1 port', '1,500 ports')
    """
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def listed(names: list[str], most: int = 5) -> str:
    """
    >>> listed(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    others = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + others


def is_mac(address: str) -> bool:
    """Of a party to an incident, which is otherwise an IP address."""
    return address.count(":") == MAC_COLONS and "::" not in address
