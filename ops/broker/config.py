"""The settings of a single Kafka node, and of its JVM."""

import sys
from pathlib import Path

from spotcrawl.topics.names import LARGEST_RECORD

JVM_QUIET = ("--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow")
JVM_SMALL = (
    "-Xmx1g",  # it takes what it needs, and 512 partitions need over 256 MiB
    "-Xms32m",
    "-XX:NewSize=8m",  # all of it is touched, and larger records go straight to the rest
    "-XX:NewRatio=6",
    "-XX:+UseCompactObjectHeaders",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    *(["-XX:TrimNativeHeapInterval=2000"] if sys.platform == "linux" else []),
)
JVM_FLEET = ("-XX:MaxRAMPercentage=25", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20")
JVM_ALWAYS = (
    *JVM_QUIET,
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss",
)

# A broker that misses its heartbeats for a session fences itself, which helps nobody on one node.
# But after a crash it cannot start until its predecessor's session has run out, so only then is
# the session short.
LONG_SESSION = {"broker.session.timeout.ms": 86_400_000}

FLEET_LISTENER = "FLEET"
FLEET_PROPERTIES = {
    "listener.security.protocol.map": ",".join(
        f"{name}:PLAINTEXT" for name in ("PLAINTEXT", "CONTROLLER", FLEET_LISTENER)
    ),
    "num.network.threads": 6,
    "num.io.threads": 8,
    "background.threads": 10,
    "queued.max.request.bytes": 256 << 20,
    "offsets.topic.num.partitions": 8,
    "transaction.state.log.num.partitions": 8,
    "log.cleaner.dedupe.buffer.size": 128 << 20,
    "broker.session.timeout.ms": 9000,  # a busy broker must not fence itself
}


def properties(
    data: Path, port: int, controller_port: int, listener: str = ""
) -> dict[str, object]:
    """`listener` is one more beside those on loopback, as NAME://HOST:PORT."""
    own = (f"PLAINTEXT://127.0.0.1:{port}", f"CONTROLLER://127.0.0.1:{controller_port}")
    return {
        "process.roles": "broker,controller",
        "node.id": 1,
        "log.dirs": data,
        "listeners": ",".join(filter(None, (*own, listener))),
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@127.0.0.1:{controller_port}",
        "auto.create.topics.enable": "false",
        "message.max.bytes": LARGEST_RECORD,
        "queued.max.request.bytes": 100 << 20,
        # Fewer threads wake less often, and keep fewer buffers.
        "num.network.threads": 1,
        "num.io.threads": 3,
        "background.threads": 3,
        # Groups and transactions on one node.
        "offsets.topic.replication.factor": 1,
        "offsets.topic.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        "transaction.state.log.num.partitions": 1,
        # A paused crawl keeps its place for a century.
        "offsets.retention.minutes": 100 * 365 * 24 * 60,
        # Quick joins, a quick start after a kill, and a quick end to a dead producer's transaction.
        "group.initial.rebalance.delay.ms": 0,
        "broker.heartbeat.interval.ms": 500,
        "broker.session.timeout.ms": 2000,
        "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
        # A small disk: what is trimmed goes soon.
        "log.retention.check.interval.ms": 5000,
        "log.initial.task.delay.ms": 5000,
        "log.index.size.max.bytes": 1 << 20,
        "log.cleaner.dedupe.buffer.size": 8 << 20,
        "offsets.topic.segment.bytes": 16 << 20,
        "transaction.state.log.segment.bytes": 16 << 20,
    }


def as_text(settings: dict[str, object]) -> str:
    """In Java's properties format, which is read as Latin-1."""
    return "".join(f"{key}={_escaped(str(value))}\n" for key, value in settings.items())


def _escaped(text: str) -> str:
    units = text.encode("utf-16-be")
    codes = (int.from_bytes(units[at : at + 2]) for at in range(0, len(units), 2))
    return "".join(map(_escaped_unit, codes))


def _escaped_unit(code: int) -> str:
    character = chr(code)
    if character.isascii() and character.isprintable() and character != "\\":
        return character
    return f"\\u{code:04x}"
