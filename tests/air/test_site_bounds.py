"""The site file's networks, geofence and keys."""

import pytest

from skyshrike import InputError
from skyshrike.site.file import read_site

KEY = bytes(range(32))
SQUARE = "corners = [[47, 8], [47, 8.01], [47.01, 8.01], [47.005, 8.005], [47.01, 8]]"
DATE_LINE = "corners = [[-17, 179.9], [-17, -179.9], [-16, -179.9], [-16, 179.9]]"


@pytest.fixture
def site(tmp_path):
    def read(text):
        (tmp_path / "site.toml").write_text(text)
        return read_site(tmp_path / "site.toml")

    return read


@pytest.mark.parametrize(
    ("fence", "inside", "outside"),
    [
        ("centre = [60, 10]\nradius_m = 1000", (60, 10.017), (60, 10.019)),
        (SQUARE, (47.008, 8.001), (47.008, 8.005)),
        (SQUARE, (47.001, 8.009), (47.001, -171.995)),
        (DATE_LINE, (-16.5, -179.95), (-16.5, 0)),
    ],
)
def test_a_geofence_holds_what_is_inside_it(site, fence, inside, outside):
    geofence = site(f"[geofence]\n{fence}").geofence
    assert (geofence.holds(*inside), geofence.holds(*outside)) == (True, False)


@pytest.mark.parametrize(
    "content", [KEY, KEY.hex().encode(), f"\ufeff0x{KEY.hex().upper()}\r\n".encode()]
)
def test_a_key_is_read_as_bytes_or_hex_and_never_shown(site, tmp_path, content):
    (tmp_path / "link.key").write_bytes(content)
    read = site('mavlink_key_file = "link.key"')
    assert read.signing_keys == (KEY,)
    assert "signing_keys" not in repr(read)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[networks]]\nssid = "base"\nbssids = ["00:11:22"]', "network 1: '00:11:22' is no MAC"),
        ('[[networks]]\nssid = ""', "network 1: an ssid has 1 to 32 bytes"),
        ("[geofence]\ncentre = [47, 8]", "geofence: give either a centre and radius_m"),
        ("[geofence]\ncentre = [120, 8]\nradius_m = 5", "geofence: expected `float` <= 90"),
        (f'mavlink_key_file = "{KEY.hex()}"', "mavlink_key_file: cannot be read"),
        ('mavlink_key_file = "site.toml" # no key', "mavlink_key_file: it must hold one key"),
    ],
)
def test_a_mistake_is_named_at_start_up(site, text, cause):
    with pytest.raises(InputError, match=cause) as caught:
        site(text)
    assert KEY.hex() not in str(caught.value)
