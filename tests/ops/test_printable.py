import json

import pytest

from spotcrawl.streams.terminal import printable, printable_json


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Zażółć 漢字 👩\u200d🔬 a\\b", "Zażółć 漢字 👩\u200d🔬 a\\b"),
        ("\x1b]0;title\x07", r"\x1b]0;title\x07"),
        ("a\r\n\tb", r"a\r\n\tb"),
        ("\x9b31m\x7f", r"\x9b31m\x7f"),
        ("\u202egpj.exe\u2066\u2028", r"\u202egpj.exe\u2066\u2028"),
        ("\udcff", r"\udcff"),
    ],
)
def test_what_a_terminal_would_obey_is_spelled_out(text, shown):
    assert printable(text) == shown
    line = printable_json(json.dumps(text, ensure_ascii=False))
    assert printable(line) == line
    assert json.loads(line) == text
