"""Runs the pages that need it in a browser, and adds their DOM to what was fetched."""

import asyncio
import importlib.util
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Self

from spotcrawl.services.fetch.http.attempt import Attempt
from spotcrawl.services.fetch.http.client import Client
from spotcrawl.services.fetch.render.page_requests import PageRequests, Remembered
from spotcrawl.services.rules.consent.signals import consent_of
from spotcrawl.services.rules.content.junk import is_bot_check
from spotcrawl.services.rules.content.markup import html_of, too_deep
from spotcrawl.services.rules.content.media import HTML
from spotcrawl.services.rules.content.tags import TagScanner, TextScanner
from spotcrawl.services.settings.options import Settings
from spotcrawl.streams.errors import UserError
from spotcrawl.topics.records import Page

if TYPE_CHECKING:  # Playwright is an optional extra
    from spotcrawl.services.fetch.render.browser import Browser

BROWSERS = 2  # a page has one to itself, so a crash takes no other page along
EMPTY_CHARACTERS = 200

_content_of = TextScanner("noscript", "svg", "nav", "header", "footer")
_scripts_and_body = TagScanner("script", "body")


def check_renderer(settings: Settings) -> None:
    """Raises UserError if `--render` is on and cannot work."""
    if not settings.may_render:
        return
    if importlib.util.find_spec("playwright") is None:
        raise UserError("--render needs Playwright. Install it: pip install 'spotcrawl[render]'")
    from spotcrawl.services.fetch.render.browser import chromium_on_path, is_installed

    with ThreadPoolExecutor(1) as thread:  # the caller may or may not be in an event loop
        if not (chromium_on_path() or thread.submit(asyncio.run, is_installed()).result()):
            raise UserError(
                "--render needs Chromium. Run `playwright install chromium`, "
                "or put `chromium` on PATH."
            )


def needs_scripts(markup: bytes) -> bool:
    """Whether a page has scripts, and next to no text without them."""
    return _has_scripts(markup) and len(_content_of(markup)) < EMPTY_CHARACTERS


def _has_scripts(markup: bytes) -> bool:
    for tag in _scripts_and_body(markup):
        if tag.name == "script" and "json" not in tag.get(b"type"):
            return True
        if tag.name == "body" and tag.has(b"onload"):
            return True
    return False


class Renderer:
    """An async context manager. If nothing is to be rendered, it does nothing and needs nothing."""

    def __init__(self, settings: Settings, client: Client) -> None:
        self._settings = settings
        self._client = client
        self._remembered = Remembered()
        self.browsers: list[Browser] = []
        self._idle: asyncio.LifoQueue[Browser] = asyncio.LifoQueue()

    async def __aenter__(self) -> Self:
        if self._settings.may_render:
            from spotcrawl.services.fetch.render.browser import Browser

            for _ in range(BROWSERS):
                self.browsers.append(Browser(self._settings))
                self._idle.put_nowait(self.browsers[-1])
        return self

    async def __aexit__(self, *error: object) -> None:
        await asyncio.gather(*(browser.close() for browser in self.browsers))

    async def render(self, attempt: Attempt) -> Attempt:
        """A page that cannot be rendered stays as it was fetched, and its result says why."""
        page = attempt.page
        html = self._html_to_run(page, attempt.body) if page else None
        if page is None or html is None:
            return attempt
        from spotcrawl.services.fetch.render.browser import RenderFailed

        page.is_scripted = True
        attempt.result.is_scripted = True
        browser = await self._idle.get()
        try:
            requests = PageRequests(page, self._client, self._remembered)
            dom = (await browser.dom_of(page.task.url, html, requests)).encode(errors="replace")
            if len(attempt.body) + len(dom) > self._settings.max_body:
                raise RenderFailed("the body and its DOM are larger than --max-body")
        except RenderFailed as error:
            attempt.result.detail = f"not rendered: {error}"
        else:
            attempt.body = attempt.body + dom
            page.rendered = len(dom)
        finally:
            self._idle.put_nowait(browser)
        return attempt

    def _html_to_run(self, page: Page, body: bytes) -> str | None:
        when = self._settings.render_at(page.task.url)
        if when == "never" or page.task.role != "page" or page.media_type != HTML:
            return None
        consent = consent_of(page, body)
        html = html_of(page, body)
        markup = html.encode()
        if (consent.opt_out and not consent.follow) or too_deep(markup):
            return None
        if when != "always" and not needs_scripts(markup):
            return None
        if is_bot_check(page, markup):  # the server has said no, and its script would get round it
            return None
        return html
