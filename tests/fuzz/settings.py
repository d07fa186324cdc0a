"""What the targets of TOML files share."""

import msgspec

from tests.fuzz import scenes
from tests.fuzz.mutation import mutated_document, mutated_text

MOST_FILES = 20


def fuzz_option(trial, option, sound_document):
    """Give `scan` damaged files for the option, until it accepts one and so judges a capture."""
    capture = trial.write("scene.pcapng", scenes.everything(), 0)
    for _ in range(MOST_FILES):
        if trial.one_in(3):
            text = mutated_text(trial, msgspec.toml.encode(sound_document()))
        else:
            text = msgspec.toml.encode(mutated_document(trial, sound_document()))
        path = trial.write(f"{option}.toml", text)
        with trial.may_refuse():
            trial.scan(capture, **{option: path})
            if trial.one_in(8):
                trial.print_scan(capture, f"--{option}", path)
            break
