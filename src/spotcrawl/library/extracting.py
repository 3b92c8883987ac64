"""`spotcrawl.extract`."""

from contextvars import ContextVar

from spotcrawl.library.options import OptionValue, settings_of, values_in
from spotcrawl.services.extract.document import document_of
from spotcrawl.services.extract.public_types import Document, document_in, row_of
from spotcrawl.services.extract.step_loading import Step, StepFunction, checked_step, load_step
from spotcrawl.services.extract.steps import StepError, after_steps
from spotcrawl.services.fetch.saved import NoTextError, page_of
from spotcrawl.services.rules.content.media import declared_type, media_type_of
from spotcrawl.services.rules.urls.normal import seed_url
from spotcrawl.services.settings.options import OPTIONS
from spotcrawl.streams.errors import UsageError
from spotcrawl.topics.skips import Skip

# A step may call `extract`, which must not find that step in the environment again.
_is_nested = ContextVar("is_nested", default=False)


def extract(
    body: bytes | str, url: str = "", *, content_type: str = "", **options: OptionValue
) -> Document:
    """The document that a crawl would store for this body. It makes no request.

    `url` resolves links and picks `[[site]]` rules. `content_type` is the response's header, if
    there was one. Options are those of the command line, as in `keep_links=True`.

    It runs in the calling thread, without a crawl's limits on time and memory.
    Raises NoTextError, whose `reason` says why, or UsageError.
    """
    given_steps = options.pop("step", None)
    settings = settings_of(options)
    usual_steps = () if _is_nested.get() else settings.step
    steps = list(map(_step, usual_steps if given_steps is None else values_in(given_steps)))
    url = _normalised(url)
    if isinstance(body, str):  # already decoded, whatever charset the page or its header names
        body = body.encode(errors="replace")
        media_type = declared_type(content_type) or media_type_of("", body, url)
        content_type = f"{media_type}; charset=utf-8"
    elif isinstance(body, bytes | bytearray | memoryview):
        body = bytes(body)
    else:
        raise UsageError(f"extract takes a page's bytes or text, not a {type(body).__name__}.")
    page = page_of(body, url, content_type or "", settings)
    outer = _is_nested.set(True)
    try:
        document = after_steps(steps, document_of(page, body, settings), page, body)
    except StepError as error:
        raise NoTextError(Skip.STEP_FAILED, str(error)) from error.__cause__
    except Exception as error:  # as in a crawl, where it costs this page alone
        raise NoTextError(Skip.UNREADABLE, f"{type(error).__name__}: {error}") from error
    finally:
        _is_nested.reset(outer)
    if document.skipped:
        raise NoTextError(document.skipped, document.detail)
    return document_in(row_of(document))


def _step(given: str | StepFunction) -> Step:
    if callable(given):
        return checked_step(getattr(given, "__name__", type(given).__name__), given)
    return load_step(OPTIONS["step"].parser.parse(str(given), "step"))


def _normalised(url: str) -> str:
    if not url or str(url).startswith("file://"):
        return url or ""
    try:
        return seed_url(str(url))
    except ValueError as error:
        raise UsageError(f"url: {error}.") from None
