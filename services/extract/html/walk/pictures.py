"""What a picture says, where it takes the place of words."""

import re

from selectolax.lexbor import LexborNode

Attributes = dict[str, str | None]

_MAX_WORDS_LENGTH = 60  # a longer alt text describes a picture that stands by itself
_MAX_ICON_PIXELS = 48
_SAYS_NOTHING = re.compile(
    r".*\.(?:png|jpe?g|gif|svg|webp|avif)|https?:.*"
    r"|image(?: description)?|img|picture|photo|icon|spacer|alt|-",
    re.IGNORECASE,
)
_SET_APART = re.compile(r"align|float|avatar|thumb|wp-image|attachment")
_EMOJI = re.compile(r"emoji|smil|emoticon")
_YES = re.compile(r"\b(?:check|checkmark|tick|yes)\b")
_NO = re.compile(r"\b(?:times|xmark|cross|no)\b")
_SENTENCE_HOLDERS = frozenset(["p", "li", "td", "th", "dd"])


def words_in_sentence(node: LexborNode, attributes: Attributes, follows_text: bool) -> str:
    """The alt text of a picture amid text, or of an icon at the edge of a sentence."""
    alt = _usable(attributes.get("alt"))
    holder = node.parent
    if not alt or holder is None or len(alt) > _MAX_WORDS_LENGTH:
        return ""
    names = attributes.get("class") or ""
    precedes_text = _text_follows(node)
    if _EMOJI.search(names) or not any(map(str.isalnum, alt)):
        return alt if follows_text or precedes_text else ""
    if _SET_APART.search(names) or attributes.get("align") in ("left", "right"):
        return ""
    width = attributes.get("width") or ""
    if width.isdecimal() and int(width[:5]) > _MAX_ICON_PIXELS and holder.tag != "p":
        return ""
    is_amid = follows_text and precedes_text
    is_icon = not width.isdecimal() or int(width[:5]) <= _MAX_ICON_PIXELS
    at_edge = (follows_text or precedes_text) and is_icon and holder.tag in _SENTENCE_HOLDERS
    if not (is_amid or at_edge) or alt.lower() in holder.text(deep=False).lower():
        return ""
    return f"{alt} " if not follows_text else alt


def words_for_cell(cell: LexborNode) -> str:
    """For a cell that shows no text: what its pictures, icons and boxes say."""
    words = [
        _usable(image.attrs.get("alt") or image.attrs.get("title")) for image in cell.css("img")
    ]
    if any(words):
        return " ".join(filter(None, words))
    for node in cell.css("[aria-label], [title], svg title, .sr-only, .visually-hidden"):
        if label := _usable(node.attrs.get("aria-label") or node.attrs.get("title") or node.text()):
            return label
    if box := cell.css_first("input[type=checkbox]"):
        return checkbox(box.attributes).strip()
    for icon in cell.css("i[class], span[class], svg[class]"):
        names = icon.attrs.get("class") or ""
        if _YES.search(names):
            return "✓"
        if _NO.search(names.replace("no-", "")):
            return "✗"
    return ""


def checkbox(attributes: Attributes) -> str:
    return "[x] " if "checked" in attributes else "[ ] "


def _usable(alt: str | None) -> str:
    alt = " ".join((alt or "").split())
    return "" if _SAYS_NOTHING.fullmatch(alt) else alt


def _text_follows(node: LexborNode) -> bool:
    while node.next is None and node.parent and node.parent.tag in ("a", "span", "picture", "b"):
        node = node.parent
    following = node.next
    if following and not (following.text_content or "x").strip():
        following = following.next
    if following is None:
        return False
    if following.text_content is not None:
        return True
    return following.tag in ("a", "b", "strong", "em", "i", "code", "span") and bool(
        following.text()
    )
