"""Rewrite the table of MAVLink checksum seeds from pymavlink: python -m scripts.mavlink_seeds"""

import textwrap
from pathlib import Path

from pymavlink.dialects.v20.all import mavlink_map

TARGET = Path(__file__).parents[1] / "src/skyshrike/decode/drones/mavlink_seeds.py"
TEMPLATE = '''"""MAVLink message ids and CRC_EXTRA seeds. Written by scripts/mavlink_seeds.py."""

# fmt: off
SEEDS = {{
{entries}
}}
# fmt: on
'''

if __name__ == "__main__":
    entries = " ".join(
        f"{id_}:{message.crc_extra}," for id_, message in sorted(mavlink_map.items())
    )
    wrapped = textwrap.fill(entries, 86, initial_indent="    ", subsequent_indent="    ")
    TARGET.write_text(TEMPLATE.format(entries=wrapped.replace(":", ": ")))
