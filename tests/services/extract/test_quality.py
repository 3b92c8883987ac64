import pytest

from spotcrawl.services.rules.quality.rules import Flag, quality_of
from tests.services.extract.pages import document, prose, sentence, story
from tests.test_docs import DOCS

TEXT = "\n\n".join(f"The wheel of the mill and {sentence(n).lower()}" for n in range(4))


def lines(form, count=40):
    return "\n".join(form.format(sentence(n, 8)[:-1], n=n) for n in range(count))


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("The mill of the town.", Flag.TOO_SHORT),
        (f"{TEXT}\n\n{TEXT}", Flag.REPEATED_LINES),
        ("Buy the best of cheap lanterns now. " * 30, Flag.REPEATED_PHRASES),
        (lines("{} …"), Flag.ELLIPSES),
        (lines("- {}."), Flag.BULLETS),
        (lines("{}"), Flag.FEW_SENTENCES),
        (lines("Mill {n}."), Flag.SHORT_LINES),
        (lines("{} {n} / {n} * {n}."), Flag.MANY_SIGNS),
        (lines("{}.", 100) + lines("{n} / {n} * {n} = {n}.", 500), Flag.MANY_SIGNS),  # late in it
        (lines("{} #a #b #c."), Flag.HASHES),
        (lines("a b c d {n}."), Flag.WORD_LENGTH),
        (lines("Millwheels turn {n}."), Flag.NO_STOP_WORDS),
    ],
)
def test_a_broken_rule_is_named(text, flag):
    assert flag in quality_of(text, "en")[1]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (TEXT, "en"),
        ("\n\n".join(f"{sentence(n)[:-1]} of the mill." for n in range(100)), "en"),
        (f"# Install\n\nRun:\n\n```\n{lines('x = [{n}];')}\n{lines('}}')}\n```", "en"),
        (f"# Prices\n\n| a | b |\n|---|---|\n{lines('| {n} | 1.50 |')}", "en"),
        (
            "水车是利用水流转动的古老机械，在中国已有两千年的历史。\n\n人们用它磨面、舂米，也把河水提到高处的田里，至今还能在南方见到。",
            "zh",
        ),
        ("กังหันน้ำเป็นเครื่องจักรโบราณที่ใช้พลังของสายน้ำ ชาวบ้านใช้มันสีข้าวและยกน้ำเข้านา", "th"),
    ],
)
def test_prose_code_tables_and_other_scripts_are_not_flagged(text, language):
    assert quality_of(text, language)[1] == []


@pytest.mark.parametrize(
    ("text", "words"),
    [("## It's 10.5 m - really", 4), ("水车 mill", 3), ("[a b](http://c.d/e)", 2)],
)
def test_words_are_counted_without_markup(text, words):
    assert quality_of(text, None)[0] == words


def test_a_document_has_its_columns():
    found = document(story(prose("a")), url="http://www.mills.co.uk/a")
    assert (found.domain, found.words, found.extra) == ("mills.co.uk", 162, None)
    assert 0.5 < found.confidence <= 1


def test_the_docs_list_each_flag():
    assert [flag for flag in Flag if f"`{flag}`" not in (DOCS / "text.md").read_text()] == []
