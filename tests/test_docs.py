"""The docs match the code."""

import re
from pathlib import Path

import skyshrike
from scripts.reference_pages import pages

ROOT = Path(__file__).parents[1]


def example(page):
    return re.search(r"```toml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def test_the_reference_pages_are_current():
    for path, text in pages().items():
        assert path.read_text() == text, "run python -m scripts.reference_pages"


def test_every_link_leads_to_a_file():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_example_files_work(demo_capture, tmp_path):
    (tmp_path / "site.toml").write_text(example("scanning.md"))
    (tmp_path / "rules.toml").write_text(example("detectors.md"))
    drone, scan, _ = skyshrike.scan(
        demo_capture, site=tmp_path / "site.toml", rules=tmp_path / "rules.toml"
    )
    assert drone.severity == "info"
    assert scan.evidence[0].rule == "many closed ports"
