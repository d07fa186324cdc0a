"""PX4's and ArduPilot's logs of a hover, with damage to their layouts and their values."""

import struct

from tests.fuzz.mutation import damager, mutated_text

STEPS, STEP_US = 40, 250_000
CODES = {"uint64_t": "Q", "int32_t": "i", "uint8_t": "B", "float": "f", "double": "d"}
USUAL = {"lat": 470_000_000, "lon": 85_000_000, "fix_type": 3, "satellites_used": 14}
USUAL |= {"Lat": 470_000_000, "Lng": 85_000_000, "Status": 3, "NSats": 14, "GWk": 2400, "Id": 10}
TOPICS = {
    "vehicle_gps_position": {
        "uint64_t": "time_utc_usec",
        "int32_t": "lat lon alt jamming_indicator",
        "float": "eph hdop vel_n_m_s vel_e_m_s",
        "uint8_t": "fix_type satellites_used vel_ned_valid jamming_state spoofing_state",
    },
    "vehicle_local_position": {"float": "x y z vx vy vz"},
    "vehicle_global_position": {"double": "lat lon alt"},
    "vehicle_attitude": {"float[4]": "q"},
    "sensor_combined": {"float[3]": "accelerometer_m_s2"},
    "estimator_status": {
        "int32_t": "solution_status_flags",
        "float": "vel_test_ratio pos_test_ratio",
    },
    "actuator_armed": {"uint8_t": "armed"},
}
RECORDS = {
    "GPS": ("BBIHBfiifff", "I,Status,GMS,GWk,NSats,HDop,Lat,Lng,Alt,Spd,GCrs"),
    "ATT": ("fff", "Roll,Pitch,Yaw"),
    "IMU": ("fff", "AccX,AccY,AccZ"),
    "XKF1": ("ffffff", "PN,PE,PD,VN,VE,VD"),
    "XKF4": ("ffI", "SV,SP,SS"),
    "POS": ("iif", "Lat,Lng,Alt"),
    "UBX1": ("B", "jamInd"),
    "ARM": ("B", "ArmState"),
    "EV": ("B", "Id"),
}


def ulog(chance):
    def message(kind, body):
        return struct.pack("<Hc", len(body[:60_000]), kind) + body[:60_000]

    layouts, subscriptions, rows = [], [], []
    for number, (topic, groups) in enumerate(TOPICS.items()):
        fields = [(kind, name) for kind, names in groups.items() for name in names.split()]
        text = f"{topic}:uint64_t timestamp;" + "".join(f"{kind} {name};" for kind, name in fields)
        layouts.append(message(b"F", _layout(chance, text)))
        subscriptions.append(message(b"A", struct.pack("<BH", 0, number) + topic.encode()))
        values = b"".join(_ulog_value(*one) for one in fields)
        rows.append(
            [message(b"D", struct.pack("<H", number) + one) for one in _rows(chance, values)]
        )
    setting = message(b"P", b"\x12" + _layout(chance, "int32_t MAV_SYS_ID") + b"\1\0\0\0")
    data = [row for step in zip(*rows, strict=True) for row in step]
    return b"".join([b"ULog\x01\x12\x35\x01", bytes(8), *layouts, setting, *subscriptions, *data])


def _ulog_value(kind, name):
    kind, _, count = kind.rstrip("]").partition("[")
    return struct.pack(f"<{CODES[kind]}", USUAL.get(name, 1)) * int(count or 1)


def dataflash(chance):
    def layout(number, size, *texts):
        return b"\xa3\x95\x80" + struct.pack("BB4s16s64s", number, size, *texts)

    layouts, rows = [layout(128, 89, b"FMT", b"BBnNZ", b"Type,Length,Name,Format,Columns")], []
    for number, (name, (codes, columns)) in enumerate(RECORDS.items()):
        usual = (USUAL.get(column, column == "ArmState") for column in columns.split(","))
        values = struct.pack(f"<{codes}", *usual)
        codes = codes.replace("i", "L")  # degrees, as integers
        if chance.one_in(20):
            codes = codes.replace(chance.choice(codes), chance.choice("abBhHiIfdnNZcCeELMqQg"), 1)
        texts = name.encode(), f"Q{codes}".encode(), _layout(chance, f"TimeUS,{columns}")
        layouts.append(layout(number, 11 + len(values), *texts))
        rows.append([bytes([0xA3, 0x95, number]) + one for one in _rows(chance, values)])
    return b"".join([*layouts, *(row for step in zip(*rows, strict=True) for row in step)])


def _layout(chance, text):
    return mutated_text(chance, text.encode()) if chance.one_in(20) else text.encode()


def _rows(chance, values):
    """Each is a time and the values, and keeps its length."""
    damage = damager(chance) if chance.one_in(3) else bytes
    for step in range(1, STEPS):
        row = struct.pack("<Q", step * STEP_US) + values
        yield damage(row)[: len(row)].ljust(len(row), b"\0")
