"""Small pieces of the sentences that detectors and sinks write."""

MAC_COLONS = 5


def counted(count: float, noun: str) -> str:
    """
    >>> counted(1, "port"), counted(1500, "port")
    ('1 port', '1,500 ports')
    """
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def is_mac(address: str) -> bool:
    """Of a party to an incident, which is otherwise an IP address."""
    return address.count(":") == MAC_COLONS and "::" not in address
