"""How to reach Kafka, and the questions that one asks of it."""

import _thread
import contextlib
import logging
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from confluent_kafka import (
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
)
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from spotcrawl.streams.errors import UserError
from spotcrawl.streams.kafka.partitions import (
    TopicPartition,
    for_client,
    from_client,
    notes_for_client,
    offsets_for_client,
)
from spotcrawl.streams.kafka.watchdog import Watchdog

TIMEOUT = 10.0
CHANGE_SECONDS = 120.0  # for a cluster to create or delete topics
_SILENCE_MS = 6000
# The timeout covers a whole request, so a client that moves large records needs a longer one.
PATIENT = {"socket.timeout.ms": 60_000}
_REFUSALS = (KafkaError._AUTHENTICATION, KafkaError._SSL)

log = logging.getLogger(__name__)
warnings.filterwarnings("ignore", "list_groups", DeprecationWarning)  # see `member_ids`


class _Admin(AdminClient):
    """Ends on a thread of its own, since librdkafka aborts the process if it ends on the client's.

    That thread runs Python code to pass answers on. So it can free the last reference, which the
    traceback of a failed request holds.
    """

    def __del__(self) -> None:
        if not sys.is_finalizing():
            # Not `threading`, whose locks the collector may have interrupted a holder of.
            _thread.start_new_thread(_hold_for_a_moment, (self,))


def _hold_for_a_moment(admin: _Admin) -> None:
    """Until `__del__` has returned, so that this is the last reference."""
    time.sleep(1)


class Cluster:
    def __init__(self, brokers: str, settings: Mapping[str, str] | None = None) -> None:
        self.brokers = brokers
        self.settings = dict(settings or {})
        self.watchdog = Watchdog()  # of the inboxes and outboxes; a service runs it
        self._last_error: KafkaError | None = None
        self._admin: AdminClient | None = None
        self._outsiders: dict[str, Consumer] = {}

    def client(self, kind: Any, defaults: Mapping[str, Any], fixed: Mapping[str, Any]) -> Any:
        """The user's settings override `defaults`, but not those that the promises rest on."""
        config = {
            "bootstrap.servers": self.brokers,
            "retry.backoff.ms": 10,
            "reconnect.backoff.max.ms": 1000,
            # A frozen broker accepts connections and never answers. Its partitions have new
            # leaders after 9 s, but a client asks those only once its own request has timed out.
            "socket.timeout.ms": _SILENCE_MS,
            "socket.connection.setup.timeout.ms": _SILENCE_MS,
            "socket.keepalive.enable": True,
            "enable.metrics.push": False,
            "log_level": 0,
            "error_cb": self._note_error,
            **defaults,
            **self.settings,
            **fixed,
        }
        try:
            return kind(config)
        except KafkaException as error:
            raise UserError(f"A --kafka setting is wrong: {self.describe(error.args[0])}") from None

    @property
    def admin(self) -> AdminClient:
        """Keep it in a variable until its answers are in: it may be replaced at any time."""
        admin = self._admin
        if admin is None:
            admin = self.client(_Admin, {}, {})
            self._admin = admin
        return admin

    def admin_for_changes(self) -> AdminClient:
        """A new one, which waits for CHANGE_SECONDS."""
        timeout = {"socket.timeout.ms": int(CHANGE_SECONDS * 1000)}
        admin: AdminClient = self.client(_Admin, timeout, {})
        return admin

    def forget_leaders(self) -> None:
        """A client asks the leaders that it has cached, and waits TIMEOUT for one that is gone."""
        self._admin = None

    @contextlib.contextmanager
    def asking(self) -> Iterator[AdminClient]:
        """Around a question. A client that fails may never find its brokers again, so it goes."""
        try:
            yield self.admin
        except KafkaException:
            self.forget_leaders()
            raise

    def partition_counts(self, timeout: float = TIMEOUT) -> dict[str, int]:
        """Of every topic."""
        admin = self.admin
        try:
            topics = admin.list_topics(timeout=timeout).topics
        except KafkaException:
            admin.poll(0)
            self.forget_leaders()
            raise UserError(self._why_unreachable()) from None
        return {name: len(topic.partitions) for name, topic in topics.items() if topic.partitions}

    def topic_id(self, topic: str) -> str:
        """Tells a topic from an earlier one of the same name."""
        with self.asking() as admin:
            asked = admin.describe_topics(TopicCollection([topic]), request_timeout=TIMEOUT)
            uuid = asked[topic].result().topic_id
        halves = (uuid.get_most_significant_bits(), uuid.get_least_significant_bits())
        if not any(halves):
            raise UserError(
                f"The Kafka at {self.brokers} gives {topic} no topic ID, so the files of a new "
                "crawl could not be told from an old one's. Use one with IDs: Kafka 2.8 or later."
            )
        return "".join(f"{half % 2**64:016x}" for half in halves)

    def ends(
        self, tps: Iterable[TopicPartition], stable: bool = False
    ) -> dict[TopicPartition, int]:
        """The true ends, or with `stable` the offsets where the first open transactions begin."""
        level = IsolationLevel.READ_COMMITTED if stable else IsolationLevel.READ_UNCOMMITTED
        return self._offsets(tps, OffsetSpec.latest(), level)  # type: ignore[no-untyped-call]

    def starts(self, tps: Iterable[TopicPartition]) -> dict[TopicPartition, int]:
        earliest = OffsetSpec.earliest()  # type: ignore[no-untyped-call]
        return self._offsets(tps, earliest, IsolationLevel.READ_UNCOMMITTED)

    def committed(
        self, group: str, tps: Iterable[TopicPartition]
    ) -> dict[TopicPartition, tuple[int, str]]:
        """A group's offsets, each with the note that was committed beside it.

        Asked by a consumer that never joins the group. The admin client's call for this crashes
        the process when the coordinator is starting or moving (librdkafka 5040).
        """
        with self._asking_about(group) as outsider:
            found = outsider.committed(for_client(tps), TIMEOUT)
        if errors := [each.error for each in found if each.error]:
            raise KafkaException(errors[0])
        return {
            from_client(each): (each.offset, each.metadata or "")
            for each in found
            if each.offset >= 0
        }

    def commit_for(
        self, group: str, values: Mapping[TopicPartition, tuple[int, str]], wait: bool = False
    ) -> None:
        """Sets offsets and notes of a group that has no members."""
        offsets = notes_for_client(values)
        with self._asking_about(group) as outsider:
            if wait:
                outsider.commit(offsets=offsets, asynchronous=False)
            else:
                outsider.commit(offsets=offsets, asynchronous=True)

    def members(self, groups: list[str]) -> dict[str, int]:
        return {group: len(ids) for group, ids in self.member_ids(groups).items()}

    def member_ids(self, groups: list[str]) -> dict[str, list[str]]:
        """That of a static member begins with its name.

        Not `describe_consumer_groups`, which aborts the process if the coordinator goes away while
        it is being asked (librdkafka 4605).
        """
        with self.asking() as admin:
            listed = admin.list_groups(timeout=TIMEOUT)
        ids: dict[str, list[str]] = {group: [] for group in groups}
        for group in listed:
            if group.id not in ids:
                continue
            if group.error:
                raise KafkaException(group.error)
            ids[str(group.id)] += [str(member.id) for member in group.members]
        return ids

    def close(self) -> None:
        """Call it from the only thread that uses this cluster. It can be used again afterwards."""
        self._admin = None
        while self._outsiders:
            self._outsiders.popitem()[1].close()

    def trim(self, below: Mapping[TopicPartition, int]) -> None:
        if request := offsets_for_client(below):
            self._ask_leaders(lambda admin: admin.delete_records(request, request_timeout=TIMEOUT))

    @contextlib.contextmanager
    def _asking_about(self, group: str) -> Iterator[Consumer]:
        """As `asking`, with a consumer that never joins the group."""
        outsider = self._outsiders.get(group)
        if outsider is None:
            defaults = {"session.timeout.ms": _SILENCE_MS}  # a commit's wait for a coordinator
            fixed = {"enable.auto.commit": False, "isolation.level": "read_uncommitted"}
            outsider = self.client(Consumer, defaults, {**fixed, "group.id": group})
            self._outsiders[group] = outsider
        try:
            outsider.poll(0)  # serves its error callbacks, which would otherwise pile up in memory
            yield outsider
        except KafkaException:
            self._outsiders.pop(group, None)
            raise

    def _offsets(
        self, tps: Iterable[TopicPartition], spec: Any, level: Any
    ) -> dict[TopicPartition, int]:
        # A request for each topic, since the client's time grows with the square of its length.
        requests: dict[str, dict[Any, Any]] = {}
        for at in for_client(tps):
            requests.setdefault(at.topic, {})[at] = spec

        def ask(admin: AdminClient) -> dict[Any, Any]:
            asked: dict[Any, Any] = {}
            for request in requests.values():
                asked |= admin.list_offsets(request, isolation_level=level, request_timeout=TIMEOUT)
            return asked

        answers = self._ask_leaders(ask)
        if any(answer.offset < 0 for answer in answers.values()):  # as from a broker that has died
            self._admin = None
            raise KafkaException(KafkaError(KafkaError._NO_OFFSET, "a leader gave no offset"))
        return {from_client(at): answer.offset for at, answer in answers.items()}

    def _ask_leaders(self, ask: Callable[[AdminClient], dict[Any, Any]]) -> dict[Any, Any]:
        with self.asking() as admin:
            return {at: answer.result() for at, answer in ask(admin).items()}

    def _note_error(self, error: KafkaError) -> None:
        if error.code() == KafkaError._ALL_BROKERS_DOWN:
            return  # it follows the error that names the cause
        if self._last_error is None or self._last_error.code() != error.code():
            log.info("Kafka at %s: %s", self.brokers, self.describe(error))
        if self._last_error is None or self._last_error.code() not in _REFUSALS:
            self._last_error = error

    def _why_unreachable(self) -> str:
        if self._last_error and self._last_error.code() in _REFUSALS:
            cause = self.describe(self._last_error)
            return f"Kafka at {self.brokers} refused this client ({cause}). Check --kafka."
        return (
            f"No Kafka broker answers at {self.brokers}. "
            "Check --brokers and --kafka, or leave them out to use the embedded one."
        )

    def describe(self, error: KafkaError) -> str:
        """The error's text, without the secrets among the settings."""
        text = error.str()
        for key, value in self.settings.items():
            if value and re.search("pass|secret|pem|jaas|token|oauthbearer.config", key):
                text = text.replace(value, "[hidden]")
        return text
