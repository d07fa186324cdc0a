"""The pages of the manual, and the examples in them."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


class Example(NamedTuple):
    language: str
    text: str

    @property
    def file_name(self):
        """An example whose first line is a comment with a file's name is that file."""
        return (named := re.match(r"(?:#|/\*) ([\w/-]+\.\w+)(?: \*/)?\n", self.text)) and named[1]

    def save_in(self, folder):
        (folder / self.file_name).write_text(self.text.partition("\n")[2])


def examples(page):
    tokens = MarkdownIt().parse(page.read_text())
    return [Example(token.info, token.content) for token in tokens if token.type == "fence"]


def name(page):
    return str(page.relative_to(ROOT))
