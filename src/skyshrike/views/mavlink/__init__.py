"""MAVLink messages from captures and flight logs, and what the detectors read of them."""
