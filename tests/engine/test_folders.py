"""Which files a folder gives, and in what order."""

import os
import zipfile
from pathlib import Path

import pytest

from skyshrike.capture.inputs import find_inputs
from tests.engine.traffic import pcap, read, spaced, udp


def test_gives_each_visible_file_once_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b", "a/z", "a/.hidden", ".git/x", "a.b/c/d", ".elsewhere/e"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)
    links = {"again": "b", "far": ".elsewhere/e", "folder": ".elsewhere", "loop": "loop"}
    for link, target in links.items():
        Path(link).symlink_to(target)
    found = [(one.name, one.size_bytes) for one in find_inputs(".")]
    assert found == [("a/z", 3), ("a.b/c/d", 7), ("again", 1), ("far", 12)]


def test_patterns_reach_any_depth_and_are_not_caught_in_loops(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("top.pcap", "a[1]/b/one.pcap", "a[1]/notes", "a[1]/.old/two.pcap"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)
    for link in ("a[1]/x", "a[1]/y"):
        Path(link).symlink_to(".")

    def names(pattern):
        return [one.name for one in find_inputs(pattern)]

    assert names("**/*.pcap") == ["a[1]/b/one.pcap", "top.pcap"]
    assert names("a*/**") == ["a[1]/b/one.pcap", "a[1]/notes"]
    assert names(f"{tmp_path}/**/b/**/*") == [f"{tmp_path}/a[1]/b/one.pcap"]


@pytest.mark.parametrize("pattern", ["**/*.pcap", "**"])
def test_patterns_follow_links_to_folders(save, tmp_path, caplog, pattern):
    save(b"", "archive/one.pcap"), save(b"", "disk/june/two.pcap")
    (tmp_path / "archive/old").symlink_to("../disk")
    found = [one.name for one in find_inputs(f"{tmp_path}/archive/{pattern}")]
    assert found == [f"{tmp_path}/archive/{name}.pcap" for name in ("old/june/two", "one")]
    assert not caplog.messages


def test_a_linked_folder_is_told_unless_it_is_read_anyway(save, tmp_path, caplog):
    save(b"", "day/monday/one"), save(b"", "far/two")
    (tmp_path / "day/latest").symlink_to("monday")
    (tmp_path / "day/more").symlink_to("../far")
    assert len(find_inputs(tmp_path / "day")) == 1
    assert [message.split(": ")[1] for message in caplog.messages] == [f"{tmp_path}/day/more"]


def test_a_folder_too_deep_to_list_is_told_and_the_rest_is_read(save, tmp_path, monkeypatch):
    monkeypatch.chdir(save(pcap(spaced([udp()])), "day/one").parent)
    for _ in range(1100):  # beyond Python's stack, and then beyond the longest path
        Path("ddd").mkdir()
        os.chdir("ddd")
    try:
        _, summary = read(tmp_path / "day")
    finally:
        for _ in range(1100):
            os.chdir("..")
            Path("ddd").rmdir()
    assert summary.frames == 1
    assert summary.problems[0].endswith("/ddd: cannot be read: File name too long")


@pytest.mark.parametrize("inside", ["*.pcap", "", "day.pcap"])
def test_a_zip_named_by_its_bare_path(tmp_path, inside):
    with zipfile.ZipFile(tmp_path / "day.pcap.zip", "w") as archive:
        archive.writestr("day.pcap", pcap(spaced([udp()])))
    assert read(f"zip://{inside}::{tmp_path}/day.pcap.zip")[1].frames == 1
