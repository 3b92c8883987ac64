"""A group that is repeated possessively must be atomic: `(?>...)*+`, never `(?:...)*+`.

When a round of such a repeat fails part of the way, Python 3.11.0 to 3.11.4 go on from where it
failed, not from where it began: `(?:ab?c)*+` takes all of "aca". So does Debian 12's 3.11.2 before
deb12u9. An atomic group that fails puts the position back itself, and changes nothing else, since
a possessive repeat never returns into a round. This holds for `++`, `?+` and `{m,n}+` too. A repeat
of one character, such as `[^<]*+`, is sound.

`(?>(?:...)*)` is no way out: it keeps state for every round, many times the size of a page.
"""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("topics", "streams", "services", "ops")

PART = "(?:part)"  # stands for what is put into a string, which may be any group
PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[bs]|\{(?:[a-zA-Z_]\w*)?\}")
TOKEN = re.compile(
    r"""
      \\. | \[ \^? \]? (?: \\. | [^]\\] )* \]  # an escape or a set, whose brackets are no group
    | (?P<opening> \( (?:\?>)? )
    | (?P<closing> \) ) (?P<possessive> \s* (?: [*+?] | \{[^{}]*\} ) \+ )?
    """,
    re.VERBOSE | re.DOTALL,
)


def strings_of(node):
    """The line and the text of each string, with PART in its placeholders."""
    if isinstance(node, ast.JoinedStr):
        parts = [part.value if isinstance(part, ast.Constant) else PART for part in node.values]
        yield node.lineno, "".join(parts)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
        text = node.value if isinstance(node.value, str) else node.value.decode("latin-1")
        yield node.lineno, PLACEHOLDER.sub(PART, text)
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):  # a docstring
        for child in ast.iter_child_nodes(node):
            yield from strings_of(child)


def is_safe(pattern):
    """A group that opens in another string cannot be seen to be atomic, so it is unsafe."""
    openings = []
    for token in TOKEN.finditer(PART + pattern):  # the string may be added to another
        if token["opening"]:
            openings.append(token["opening"])
        elif token["closing"]:
            opening = openings.pop() if openings else ""
            if token["possessive"] and opening != "(?>":
                return False
    return True


def unsafe_lines(source):
    return [line for line, text in strings_of(ast.parse(source)) if not is_safe(text)]


def test_every_group_that_is_repeated_possessively_is_atomic():
    sources = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    assert sources
    unsafe = [
        f"{path.relative_to(ROOT)}:{line}"
        for path in sources
        for line in unsafe_lines(path.read_bytes())
    ]
    assert unsafe == [], __doc__


@pytest.mark.parametrize(
    ("source", "safe"),
    [
        ('r"(?:ab?c)*+"', False),
        ('rb"(ab)++"', False),
        ('"(?:ab)?+"', False),
        ('"(?:ab){2,5}+"', False),
        ('"(?x) (?: ab ) *+"', False),
        ('"(?>a(?:bc)*+)*+"', False),
        ('"(?:(?>a)b)*+"', False),
        ('b"%b*+" % part', False),
        ('f"{part}++"', False),
        ('f"(?:{part}){{1,{most}}}+"', False),
        ('"{}*+".format(part)', False),
        ('part + "*+"', False),
        ('"(?:" + part + ")*+"', False),
        ('"(?>ab?c)*+"', True),
        ('b"(?>%b|(?:a)[)(])++" % part', True),
        ('f"(?>{part})?+"', True),
        (r'r"[^<]*+\)++[)*+](?:ab)*c+"', True),
    ],
)
def test_the_check_sees_patterns_that_are_built_from_parts(source, safe):
    assert unsafe_lines(f"pattern = {source}") == ([] if safe else [1])
