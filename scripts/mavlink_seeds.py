"""Rewrite MAVLink's checksum seeds and layouts from pymavlink: python -m scripts.mavlink_seeds"""

import re
import textwrap
from pathlib import Path

from pymavlink.dialects.v20.all import mavlink_map

PACKAGE = Path(__file__).parents[1] / "src/skyshrike"
SEEDS = '''"""MAVLink message ids and CRC_EXTRA seeds. Written by scripts/mavlink_seeds.py."""

# fmt: off
SEEDS = {{
{entries}
}}
# fmt: on
'''
LAYOUTS = "# Id, name, and fields in wire order. Written by scripts/mavlink_seeds.py.\n"


def seeds() -> str:
    entries = " ".join(f"{id_}:{kind.crc_extra}," for id_, kind in sorted(mavlink_map.items()))
    wrapped = textwrap.fill(entries, 86, initial_indent="    ", subsequent_indent="    ")
    return SEEDS.format(entries=wrapped.replace(":", ": "))


def layout(kind: type) -> str:
    """Each field as `name:type`, in NumPy's spelling."""
    types = [
        f"S{count or 1}" if code in "sc" else count + code
        for count, code in re.findall(r"(\d*)(\w)", kind.unpacker.format)
    ]
    fields = map(":".join, zip(kind.ordered_fieldnames, types, strict=True))
    return f"{kind.id} {kind.msgname} {' '.join(fields)}\n"


if __name__ == "__main__":
    (PACKAGE / "capture/mavlink_seeds.py").write_text(seeds())
    layouts = "".join(layout(kind) for _, kind in sorted(mavlink_map.items()))
    (PACKAGE / "views/mavlink/layouts.txt").write_text(LAYOUTS + layouts)
