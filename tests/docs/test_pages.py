"""The pages match the code and each other."""

import re

import pytest

import skyshrike
from scripts.reference_pages import pages
from tests.docs.manual import PAGES, ROOT, examples, name


def test_the_reference_pages_are_current():
    for path, text in pages().items():
        assert path.read_text() == text, "run python -m scripts.reference_pages"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_every_link_leads_to_a_file_and_heading(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not heading or heading in anchors(target), f"{file}#{heading}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(([^)#]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {name(page) for page in PAGES} - {"README.md"}


def test_the_example_files_work(demo_capture, tmp_path):
    for file, page in {"site.toml": "scanning.md", "rules.toml": "detectors.md"}.items():
        example = next(one for one in examples(ROOT / "docs" / page) if one.language == "toml")
        (tmp_path / file).write_text(example.text)
    drone, scan, _ = skyshrike.scan(
        demo_capture, site=tmp_path / "site.toml", rules=tmp_path / "rules.toml"
    )
    assert drone.severity == "info"
    assert scan.evidence[0].rule == "many closed ports"
