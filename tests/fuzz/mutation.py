"""Ways to damage bytes, text and documents. `chance` is a `Trial`."""

import copy
import math
import re
import struct

FLOATS = 0.0, -0.0, 5e-324, 1e-300, 1e-7, 0.5, 1.0, -1.0, 1e19, 1e39, 1e308, -1e308
NOT_FINITE = math.inf, -math.inf, math.nan
INTEGERS = 0, 1, -1, 2, 3, 64, 255, 65_536, 2**31, -(2**31), 2**63 - 1, -(2**63), 2**64, 10**400
TEXTS = (
    *("", " ", "-", "*", "a\nb", "\r", "\0", "\x1b[2J", "\u2028", "\ufeff", "é😀", "x" * 5000),
    *('"', "\\", "{0}", "%s", "*/", "=1+1", "^.*$", "../x", "normal", "unknown", "otherwise"),
    *("nan", "inf", "-1", "0", "1e999", "0x10", "1,5", "9" * 30, "٣", "null", "true"),
    *("::", "::ffff:1.2.3.4", "fe80::1%a:b", "0.0.0.0/0", "1.2.3.4/33", "ff:ff:ff:ff:ff:ff"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-02-30 25:61", "1/2/3"),
)
SYNTAX = (
    *(bytes([one]) for one in b"\"'[]{},;=#.\t\r\n\\\0\xff"),
    b"[" * 2000,
    b'{"a":' * 2000,
    b"0x" + b"f" * 5000,
)


def field(chance):
    """The bytes of an extreme number, of any width and either order."""
    order, size = chance.choice(["little", "big"]), chance.choice([1, 1, 1, 2, 2, 4, 4, 8])
    if size >= 4 and chance.one_in(3):
        return struct.pack("<f" if size == 4 else "<d", chance.choice([*NOT_FINITE, 3e38, -3e38]))
    top = 1 << 8 * size
    values = 0, 1, top // 2 - 1, top // 2, top - 1, chance.randrange(64), chance.randrange(top)
    return chance.choice(values).to_bytes(size, order)


def overwritten(chance, data):
    """With the same length, so that the lengths inside and around it mostly still hold."""
    changed = bytearray(data)
    for _ in range(chance.randint(1, 3) if data else 0):
        at = chance.randrange(len(data))
        new = bytes([data[at] ^ 1 << chance.randrange(8)]) if chance.one_in(4) else field(chance)
        changed[at : at + len(new)] = new
    return bytes(changed[: len(data)])


def mutated(chance, data):
    """Mostly overwritten; else cut short, or with a stretch dropped, repeated or put in."""
    if not chance.one_in(4):
        return overwritten(chance, data)
    start, end = sorted(chance.randint(0, len(data)) for _ in range(2))
    if chance.one_in(3):
        return data[:end]
    middle = chance.choice([b"", data[start:end] * 2, chance.randbytes(end - start)])
    return data[:start] + middle + data[end:]


def damager(chance):
    """A function to damage a stream of messages: a few, many, or all in the same place.

    The last gets an extreme value past detectors that wait to hear it again.
    """
    if chance.one_in(3):
        at, new = chance.randrange(chance.choice([8, 32, 128])), field(chance)
        return lambda data: (data[:at] + new + data[at + len(new) :])[: len(data)]
    rarity = chance.choice([1, 3, 30])
    return lambda data: mutated(chance, data) if chance.one_in(rarity) else data


def mutated_text(chance, text):
    """With words swapped for awkward ones or for each other, or with its syntax broken."""
    parts = re.split(rb"([\w.:+-]+)", text)
    for _ in range(chance.choice([1, 1, 2, 5, 20])):
        at = chance.randrange(len(parts))
        if chance.one_in(5) or len(parts) == 1:
            parts[at] = chance.choice([mutated(chance, parts[at]), chance.choice(SYNTAX)])
        else:
            kind = chance.choice([TEXTS, INTEGERS, FLOATS, None])
            new = str(chance.choice(kind)).encode() if kind else chance.choice(parts[1::2])
            parts[chance.randrange(1, len(parts), 2)] = new
    return b"".join(parts)


def mutated_document(chance, document):
    """A copy of nested lists and dictionaries, with a few places changed."""
    document = copy.deepcopy(document)
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        if not (places := list(_places(document))):
            break
        holder, key = chance.choice(places)
        other_holder, other_key = chance.choice(places)
        value = holder[key]
        match chance.randrange(10):
            case 0:
                del holder[key]
            case 1:
                holder[key] = copy.deepcopy(other_holder[other_key])
            case 2:
                holder[key] = chance.choice([[], {}, [value], True, 1, 0.5, "a"])
            case 3 if isinstance(holder, dict):
                holder[chance.choice([*TEXTS, str(other_key)])] = holder.pop(key)
            case 3:
                holder.insert(key, copy.deepcopy(value))
            case _:
                holder[key] = _alike(chance, value)
    return document


def _places(node):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from _places(node[key])


def _alike(chance, value):
    """Another value of its type, which gets past the checks of types."""
    match value:
        case bool():
            return not value
        case int():
            return chance.choice([*INTEGERS, value + 1, value - 1, -value])
        case float():
            return chance.choice([*FLOATS, *NOT_FINITE, value * chance.uniform(0, 2)])
        case str():
            return chance.choice([chance.choice(TEXTS), value + chance.choice(TEXTS)])
        case list():
            return chance.choice([value[::-1], value[:1], value[1:], value * 2])
        case dict():
            return dict(list(reversed(value.items()))[chance.randrange(2) :])
    return chance.choice([0, 1.5, "a"])
