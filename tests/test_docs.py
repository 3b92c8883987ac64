"""What the source declares, the docs list."""

import re
from pathlib import Path

import pytest

from spotcrawl.ops.cli.commands import spotcrawl
from spotcrawl.services.corpus.files.columns import DOCUMENT_COLUMNS, SKIPPED_COLUMNS, URL_COLUMNS
from spotcrawl.services.rules.content.media import FORMATS
from spotcrawl.services.settings.options import OPTIONS, flag_of
from spotcrawl.topics.outcomes import Outcome
from spotcrawl.topics.skips import Skip

DOCS = Path(__file__).parents[1] / "docs"
DECLARED = {
    "options": ("commands.md", list(map(flag_of, OPTIONS))),
    "commands": ("commands.md", spotcrawl.commands),
    "columns": ("output.md", [*DOCUMENT_COLUMNS, *SKIPPED_COLUMNS, *URL_COLUMNS]),
    "outcomes": ("output.md", Outcome),
    "skip reasons": ("output.md", Skip),
    "formats": ("text.md", FORMATS),
}


@pytest.mark.parametrize("kind", DECLARED)
def test_the_docs_list_each(kind):
    page, names = DECLARED[kind]
    text = (DOCS / page).read_text()
    assert [name for name in names if not re.search(f"`{re.escape(name)}[` ]", text)] == []
