"""Seeds come with any key, and go on to the partition of their domain."""

from functools import partial

from msgspec.structs import replace

from spotcrawl.services.context import Context
from spotcrawl.services.frontier.seed_window import SeedWindow
from spotcrawl.services.rules.urls.normal import seed_url
from spotcrawl.services.rules.urls.traps import has_sitemap_name
from spotcrawl.streams.dead_letters import DeadLetterGuard, Malformed
from spotcrawl.streams.kafka.inbox import Inbox, Incoming
from spotcrawl.streams.kafka.outbox import Outbox
from spotcrawl.streams.process.crashes import CrashTracker
from spotcrawl.streams.relay import READ_SECONDS, Handler, relay
from spotcrawl.topics import codec
from spotcrawl.topics.keys import domain_of
from spotcrawl.topics.records import Found, Seed

_CLOSED_SECONDS = 0.1


def seed_in(value: bytes) -> Seed | None:
    """None for a blank line or a comment, as when a seed file is piped through kcat."""
    try:
        text = value.decode("utf-8-sig").strip()
        if not text or text.startswith("#"):
            return None
        seed = codec.seed(text.encode()) if text.startswith("{") else Seed(text)
        return replace(seed, url=seed_url(seed.url))
    except ValueError as error:
        raise Malformed(str(error)) from None


def forward(context: Context) -> None:
    names = context.names
    outbox = Outbox(context.cluster)
    inbox = Inbox(context.cluster, names.group("seeds"), context.identity.name, [names.seeds])
    folder = context.identity.folder / "seeds"
    folder.mkdir(exist_ok=True)
    guard = DeadLetterGuard("seeds", CrashTracker(folder), partial(outbox.send, names.dlq))
    relay(inbox, outbox, guard, _Seeds(context, outbox), context.lifecycle.guest().running)


class _Seeds(Handler):
    is_waited_for = True

    def __init__(self, context: Context, outbox: Outbox) -> None:
        self._outbox = outbox
        self._frontier_topic = context.names.frontier
        self._window = SeedWindow(context, outbox)

    def read(self, inbox: Inbox) -> list[Incoming]:
        is_open = self._window.is_open()
        inbox.hold(() if is_open else inbox.owned)
        seconds = READ_SECONDS if is_open else _CLOSED_SECONDS
        return inbox.read(seconds, max_records=self._window.room())

    def handle(self, record: Incoming) -> None:
        if seed := seed_in(record.value):
            found = Found([seed.url], seed)
            if has_sitemap_name(seed.url):
                found.role = "sitemap"
            self._outbox.send(self._frontier_topic, domain_of(seed.url), codec.encode(found))
            self._window.note_seed()
