"""The language of a listing, as highlighters declare it and as a label beside it names it."""

import re

from selectolax.lexbor import LexborNode

_NAME = r"([a-z][\w+#]{0,19}(?:-(?:session|console|lisp|c)\b)?)"
_DECLARED = (  # the more specific first: "mw-highlight-lang-python"
    re.compile(rf"\b(?:language|lang)[-:]{_NAME}"),
    re.compile(rf"\b(?:highlight-(?:source|text)-|brush: ?|sourcecode |src-){_NAME}"),
    re.compile(rf"(?:^| )highlight-{_NAME}"),
)
_VALID = re.compile(_NAME)
_NONE = frozenset(["default", "none", "text", "plaintext", "plain", "txt", "undefined", "auto"])
_KNOWN = frozenset(
    """bash c clojure cmake console cpp csharp css dart diff dockerfile elixir erlang fortran go
    graphql groovy haskell hcl html http ini java javascript js json jsx julia kotlin latex lisp
    lua makefile markdown matlab nginx ocaml perl php powershell py python r ruby rust scala scss
    sh shell sql swift toml ts tsx typescript vue xml yaml yml zsh""".split()
)
_LABELS = {
    **{name: name for name in _KNOWN},
    **dict.fromkeys(["text", "text only", "plain text", "plaintext", "txt", "code"], ""),
    **dict.fromkeys(["copy", "copy code", "copied!", "copy to clipboard"], ""),
    "c++": "cpp",
    "c#": "csharp",
    "bash session": "console",
    "shell session": "console",
}
_MAX_WRAPPERS = 3


def language_of(listing: LexborNode) -> str:
    """Empty if none is declared."""
    near = [listing.css_first("code") or listing, listing]
    wrapper = listing.parent
    while wrapper and wrapper.tag in ("div", "figure") and len(near) < 2 + _MAX_WRAPPERS:
        near.append(wrapper)
        wrapper = wrapper.parent
    for distance, node in enumerate(near):
        name = _declared(node.attributes)
        is_own = distance < 2 or "highlight" in (node.attrs.get("class") or "")
        # Further out, "lang-en" is the language of the page.
        if name and (is_own or name in _KNOWN or name in _NONE or len(name) > 2):
            return "" if name in _NONE else name
    return ""


def _declared(attributes: dict[str, str | None]) -> str:
    names = (attributes.get("class") or "").lower()
    for form in _DECLARED:
        if found := form.search(names):
            return found[1]
    for attribute in ("data-lang", "data-language", "data-code-language"):
        name = (attributes.get(attribute) or "").lower()
        if _VALID.fullmatch(name):
            return name
    words = [*names.split(), attributes.get("lang")]
    return next((word for word in words if word in _KNOWN and len(word) > 1), None) or ""


def language_named(label: str) -> str:
    return _LABELS.get(label.strip().lower(), "")


def is_label(text: str, language: str) -> bool:
    """Whether it only names a listing's language, or offers to copy it."""
    text = text.lower().removesuffix("copy").strip()
    return text in _LABELS or text in ("", language)
