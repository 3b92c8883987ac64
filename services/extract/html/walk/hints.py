"""What an element's tag, role, class and id say about its purpose. No word here names a site."""

import re
from functools import lru_cache
from typing import Final

NAV: Final = 1 << 0
FOOTER: Final = 1 << 1
HEADER: Final = 1 << 2
ASIDE: Final = 1 << 3
COMMENTS: Final = 1 << 4
RELATED: Final = 1 << 5
SHARE: Final = 1 << 6
PROMO: Final = 1 << 7
POPUP: Final = 1 << 8
BYLINE: Final = 1 << 9
CAPTION: Final = 1 << 10
FORM: Final = 1 << 11
HIDDEN: Final = 1 << 12
CARD: Final = 1 << 13
QUOTE: Final = 1 << 14
MAIN: Final = 1 << 15
ARTICLE: Final = 1 << 16
BODY: Final = 1 << 17
SILENT: Final = 1 << 18  # never text: a permalink sign, a line number, a label for screen readers
# These come from tags alone.
HEADING: Final = 1 << 19
ITEM: Final = 1 << 20
CELL: Final = 1 << 21
DEFINITION: Final = 1 << 22
BUTTON: Final = 1 << 23
NOSCRIPT: Final = 1 << 24
# These say how an element is read and written.
FORMULA: Final = 1 << 25
LISTING: Final = 1 << 26
NOTE: Final = 1 << 27  # a box with a note or a warning
TABS: Final = 1 << 28  # a row of tabs' labels
PANEL: Final = 1 << 29  # of a tab
LABEL: Final = 1 << 30  # of a tab, an accordion or a listing
FOLDED: Final = 1 << 31  # hidden, if at all, only until a click
STRUCK: Final = 1 << 32
RAISED: Final = 1 << 33
LOWERED: Final = 1 << 34
FOOTNOTE: Final = 1 << 35  # its mark in the text
PICTURE: Final = 1 << 36  # a cell's text that a picture stood for
CONSENT: Final = 1 << 37  # a notice about cookies, which only its words give away
ANCHOR: Final = 1 << 38  # a heading that links to its own place
POST: Final = 1 << 39  # named like a message in a discussion
THREAD: Final = 1 << 40  # named like a discussion
NO_TEASER: Final = 1 << 41  # a heading that links to its own page, or to another site
NUDGED: Final = (
    1 << 42
)  # set a little apart, which makes a power or cents of digits, and nothing of words
OVERLINED: Final = 1 << 43

NAMES: Final = {
    NAV: "nav",
    FOOTER: "footer",
    HEADER: "header",
    ASIDE: "aside",
    COMMENTS: "comments",
    RELATED: "related",
    SHARE: "share",
    PROMO: "promo",
    POPUP: "popup",
    BYLINE: "byline",
    CAPTION: "caption",
    FORM: "form",
    HIDDEN: "hidden",
    CARD: "card",
    QUOTE: "quote",
    MAIN: "main",
    ARTICLE: "article",
    BODY: "body",
    HEADING: "heading",
    ITEM: "item",
    CELL: "cell",
    DEFINITION: "definition",
    BUTTON: "button",
    NOSCRIPT: "noscript",
    NOTE: "note",
    FOLDED: "folded",
    POST: "post",
}
HEADINGS: Final = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])

CLUTTER: Final = (
    NAV | FOOTER | ASIDE | COMMENTS | RELATED | SHARE | PROMO | POPUP | BYLINE | CAPTION
)
UNSEEN: Final = HIDDEN | CONSENT
BLOCKS_ONLY: Final = NOTE | TABS | LISTING
CONTENT: Final = MAIN | ARTICLE | BODY

BY_TAG: Final = {
    **dict.fromkeys(HEADINGS, HEADING),
    "li": ITEM,
    "td": CELL,
    "th": CELL,
    "dl": DEFINITION,
    "button": BUTTON,
    "header": HEADER,
    "aside": ASIDE,
    "dialog": POPUP,
    "figcaption": CAPTION,
    "form": FORM,
    "noscript": NOSCRIPT,
    "nav": SILENT,
    "summary": LABEL,
    "details": FOLDED,
    "time": BYLINE,
    "del": STRUCK,
    "blockquote": QUOTE,
    "main": MAIN,
    "article": ARTICLE,
}
_BY_ROLE: Final = {
    "navigation": SILENT,
    "menu": SILENT,
    "menubar": SILENT,
    "toolbar": NAV,
    "search": NAV,
    "contentinfo": SILENT,
    "banner": HEADER,
    "complementary": ASIDE,
    "dialog": POPUP,
    "alertdialog": POPUP,
    "tooltip": POPUP,
    "main": MAIN,
    "article": ARTICLE,
    "tablist": TABS,
    "tabpanel": FOLDED,
    "math": FORMULA,
    "doc-noteref": FOOTNOTE,
}
_WORDS: Final = {
    NAV: "nav navbar navigation navheader navfooter menu menus submenu megamenu breadcrumb "
    "breadcrumbs pagination pager paging toolbar dropdown toc skip filter filters facet facets "
    "prev previous next search topbar",
    FOOTER: "footer foot copyright colophon legal disclaimer disclosure",
    HEADER: "header masthead",
    ASIDE: "sidebar aside rail side",
    COMMENTS: "comment comments commentlist disqus respond replies reviews",
    RELATED: "related relatedposts recommended recommendations recommend popular trending recent "
    "latest more readmore similar recirc upsell suggested",
    SHARE: "share sharing social follow like likes print rating vote reactions actions",
    PROMO: "ad ads advert advertisement advertising sponsor sponsored promo newsletter subscribe "
    "subscription signup cta banner donate paywall optin affiliate",
    POPUP: "cookie cookies consent gdpr modal popup overlay drawer tooltip login cart dialog",
    BYLINE: "author byline bio meta metadata date time timestamp tags tag categories signature "
    "profile user username sig avatar published dateline",
    CAPTION: "caption credit credits gallery slideshow photo video player",
    FORM: "form button btn",
    CARD: "card cards teaser carousel slider excerpt thumb thumbnail tile",
    QUOTE: "quote",
    FOLDED: "tab tabs tabbed pane panel accordion collapse collapsed collapsible faq "
    "spoiler toggle expand expandable",
    POST: "post posts reply message msg postbody postbit floor",
    THREAD: "forum forums thread threads topic discussion question answers",
}
_BY_WORD: Final = {word: hint for hint, words in _WORDS.items() for word in words.split()}
_BY_WORD["answer"] = FOLDED | POST | THREAD  # in a list of questions, or in a discussion
_WORD: Final = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_BODIES: Final = frozenset(
    owner + part
    for owner in ("article", "entry", "post", "story", "blog", "message", "news")
    for part in ("body", "content", "text")
) | {"productdescription", "richtext", "markdown", "prose", "wysiwyg"}
_WHOLE_NAMES: Final = {
    SILENT: "headerlink hash-link header-anchor doc-anchor anchor-link anchorlink lineno linenos "
    "line-numbers-wrapper line-numbers-rows sr-only visually-hidden visuallyhidden offscreen "
    "screen-reader-text screen-reader-only screenreader-only element-invisible show-for-sr "
    "a11y-hidden u-visually-hidden VisuallyHidden material-icons material-symbols-outlined "
    "mw-editsection editsection mw-jump-link printfooter catlinks mw-cite-backlink secedit "
    "mw-indicators mw-redirectedfrom footnote-backref footnote-back reversefootnote viewcode-link",
    HIDDEN: "hidden hide d-none is-hidden invisible",  # unlike "overflow-hidden" and "hidden-xs"
    NAV: "noprint",
    FORMULA: "math katex katex-display arithmatex mwe-math-element math-container math-tex "
    "language-math ztext-math MathJax MathJax_Preview MathJax_Display MathJax_CHTML MathJax_SVG "
    "MathJax_SVG_Display MJXc-display",
    LISTING: "fragment",
    NOTE: "admonition admonitionblock theme-admonition callout alert markdown-alert custom-block "
    "notecard starlight-aside gh-alert hint-container note warning caution tip important danger",
    TABS: "tabs tabbed-labels nav-tabs tab-list tablist tab-buttons tab-nav tabs-nav tab-labels",
    LABEL: "sd-tab-label tab-label admonition-title custom-block-title accordion-header",
    STRUCK: "line-through strikethrough strike text-decoration-line-through",
    RAISED: "sup superscript",
    LOWERED: "subscript",
    NUDGED: "cents price-cents price-decimal",
    FOOTNOTE: "footnote-ref footnote-reference footnote-anchor footnoteRef",
}
_BY_WHOLE_NAME: Final = {
    name: hint for hint, names in _WHOLE_NAMES.items() for name in names.split()
}
_SILENT_IDS: Final = frozenset(["siteSub", "contentSub", "jump-to-nav"])
_SHOWN_AT_TIMES: Final = re.compile(
    r"(?:\b(?:sm|md|lg|xl)-|:)(?:block|flex|inline|grid|table|not-sr-only)"
)
_BY_STYLE: Final = (
    (HIDDEN, re.compile(r"(?:^|;)(?:display:none|visibility:hidden)")),
    (
        SILENT,  # clipped to nothing, or moved off the screen
        re.compile(
            r"clip:rect\([01](?:px)?,?[01](?:px)?,?[01]|clip-path:inset\((?:50|100)%"
            r"|(?:^|;)(?:left|top|text-indent):-(?:\d{4,}px|\d{3,}r?em|999px)"
            r"|^(?=.*(?<!-)height:1px)(?=.*(?<!-)width:1px).*overflow:hidden"
        ),
    ),
    (STRUCK, re.compile(r"text-decoration(?:-line)?:[^;]*line-through")),
    (OVERLINED, re.compile(r"text-decoration(?:-line)?:[^;]*overline")),
    (RAISED, re.compile(r"vertical-align:super")),
    (NUDGED, re.compile(r"vertical-align:(?:(?:text-)?top|[0.]*[1-9])|(?:^|;)top:-[0.]*[1-9]")),
    (LOWERED, re.compile(r"vertical-align:sub\b")),
)
_INVISIBLE_INK: Final = re.compile(r"(?:^|;)(?:font-size:0(?:px|pt|em)?|opacity:0)(?:;|!|$)")
# These describe a page's topic or its state, not the element: "tag-video", "has-sidebar".
_NOT_A_PURPOSE: Final = ("tag-", "category-", "has-", "no-", "with-", "is-", "format-", "sig-")
_NAMED_BY_TITLE: Final = HEADINGS | {"section", "dt", "a", "span"}
_SECTIONS: Final = frozenset(["section", "sect1", "sect2", "sect3", "refsect1", "refsect2"])
_ONLY_BY_CLASS: Final = (
    SILENT | FORMULA | LISTING | NOTE | STRUCK | RAISED | LOWERED | FOOTNOTE | NUDGED
)
_LONGEST_NAMES: Final = 300  # keeps the caches small
# A dictionary takes half the memory of an lru_cache.
_KNOWN_NAMES: Final[dict[str, int]] = {}
_MAX_KNOWN_NAMES: Final = 170_000  # the templates of the many sites that are crawled at once


def hints_of(tag: str, attributes: dict[str, str | None]) -> int:
    hints = 0
    if names := attributes.get("class"):
        hints = _hints_of_names(names[:_LONGEST_NAMES])
        # A function's signature is no author's, and a heading that clears a navbar is none.
        if hints & CLUTTER and (tag == "dt" or (tag in HEADINGS and "anchor" in names)):
            hints &= ~CLUTTER
        if len(attributes) == 1:
            return hints
    # The id of a section or a heading is made from its title, which says nothing of its purpose.
    name = attributes.get("id")
    if name and tag not in _NAMED_BY_TITLE and names not in _SECTIONS:
        hints |= _hints_of_names(name[:_LONGEST_NAMES]) & ~_ONLY_BY_CLASS
        if name in _SILENT_IDS:
            hints |= SILENT
    if role := attributes.get("role"):
        hints |= _BY_ROLE.get(role, 0)
    if name := attributes.get("itemprop"):
        hints |= _hints_of_names(name[:_LONGEST_NAMES]) & ~_ONLY_BY_CLASS
    if style := attributes.get("style"):
        hints |= _hints_of_style(style[:_LONGEST_NAMES], tag in ("span", "font", "a"))
    if "hidden" in attributes:
        hints |= FOLDED if attributes["hidden"] == "until-found" else HIDDEN
    return hints


@lru_cache(maxsize=4096)
def _hints_of_style(style: str, is_inline: bool) -> int:
    style = "".join(style.lower().split())
    hints = 0
    for hint, rule in _BY_STYLE:
        if rule.search(style):
            hints |= hint
    # On a box, these are tricks of layout, or the start of an animation.
    if is_inline and _INVISIBLE_INK.search(style) and "transform" not in style:
        hints |= SILENT
    return hints


def _hints_of_names(names: str) -> int:
    known = _KNOWN_NAMES.get(names)
    if known is not None:
        return known
    hints = 0
    for name in names.split():
        known = _KNOWN_NAMES.get(name)
        hints |= _remembered(name, _hints_of_name(name)) if known is None else known
    if hints & (HIDDEN | SILENT) and _SHOWN_AT_TIMES.search(names):
        hints &= ~(HIDDEN | SILENT)
    return _remembered(names, hints)


def _remembered(names: str, hints: int) -> int:
    if len(_KNOWN_NAMES) >= _MAX_KNOWN_NAMES:
        _KNOWN_NAMES.clear()
    _KNOWN_NAMES[names] = hints
    return hints


def _hints_of_name(name: str) -> int:
    if name in _BY_WHOLE_NAME:
        return _BY_WHOLE_NAME[name]
    if name.startswith(_NOT_A_PURPOSE) or ":" in name or "[" in name:
        return 0
    name = name.partition("--")[0]  # what follows is a state or a variant
    if name.islower():  # most names, which are spared the regular expression
        words = name.rstrip("0123456789").replace("__", "-").replace("_", "-").split("-")
    else:
        words = " ".join(_WORD.findall(name)).lower().split()
    hints = 0
    previous = ""
    for word in words:
        hints |= _BY_WORD.get(word, 0)
        if word in _BODIES or (previous and previous + word in _BODIES):
            hints |= BODY
        elif word == "content" and previous in ("main", "page"):
            hints |= MAIN
        elif word == "content" and previous == "user":
            hints = hints & ~BYLINE | BODY
        previous = word
    if hints & ~(CONTENT | POST | THREAD | FOLDED):  # "article-body-share" is not the body
        return hints & ~CONTENT
    return hints
