"""Kafka's jars: downloaded once for each user, and checked against the sums in jars.txt."""

import hashlib
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from spotcrawl.streams.errors import UserError

KAFKA_VERSION = "4.2.2"  # 4.3 and 4.4 can lose commit markers in a crash (KAFKA-20734)


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base) / "spotcrawl" / f"kafka-{KAFKA_VERSION}"


def class_path(kafka_home: str = "") -> str:
    if kafka_home:
        for folder in (Path(kafka_home) / "libs", Path(kafka_home)):
            if any(folder.glob("kafka_2.1[0-9]-4.*.jar")):
                return str(folder.resolve() / "*")
        raise UserError(f"{kafka_home} holds no Kafka 4: libs/kafka_2.13-4.*.jar is missing.")
    folder = cache_folder()
    jars = {folder / path.rpartition("/")[2]: (path, digest) for path, digest in listed().items()}
    if missing := [(jar, *source) for jar, source in jars.items() if not _is_whole(jar, source[1])]:
        _download_all(missing)
    return os.pathsep.join(map(str, jars))


def listed() -> dict[str, str]:
    """Each jar's path in a Maven repository, with its SHA-256."""
    jars = {}
    for line in Path(__file__).with_name("jars.txt").read_text().splitlines():
        if not line.startswith("#"):
            digest, coordinates = line.split()
            group, name, version = coordinates.split(":")
            jars[f"{group.replace('.', '/')}/{name}/{version}/{name}-{version}.jar"] = digest
    return jars


def download(url: str, jar: Path, digest: str) -> None:
    import urllib.request

    with urllib.request.urlopen(url, timeout=30) as response:
        content = response.read()
    if hashlib.sha256(content).hexdigest() != digest:
        raise ValueError(f"{jar.name} does not match its SHA-256 sum")
    with tempfile.NamedTemporaryFile(dir=jar.parent, suffix=".part", delete=False) as draft:
        draft.write(content)
    os.chmod(draft.name, 0o644)
    os.replace(draft.name, jar)


def _is_whole(jar: Path, digest: str) -> bool:
    return jar.is_file() and hashlib.sha256(jar.read_bytes()).hexdigest() == digest


def _download_all(missing: list[tuple[Path, str, str]]) -> None:
    from http.client import HTTPException

    from jgo.constants import MAVEN_CENTRAL_URL
    from rich.console import Console
    from rich.progress import track

    repository = os.environ.get("SPOTCRAWL_MAVEN_MIRROR", MAVEN_CENTRAL_URL).rstrip("/")

    def fetch(wanted: tuple[Path, str, str]) -> None:
        jar, path, digest = wanted
        failure = retry_if_exception_type((OSError, HTTPException))
        retrying = Retrying(retry=failure, stop=stop_after_attempt(2), reraise=True)
        retrying(download, f"{repository}/{path}", jar, digest)

    print(f"Downloading Apache Kafka {KAFKA_VERSION}, once, to {cache_folder()}", file=sys.stderr)
    threads = ThreadPoolExecutor(4)
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        done = threads.map(fetch, missing)
        for _ in track(done, "Jars", len(missing), console=Console(stderr=True), transient=True):
            pass
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(
            f"Could not download Apache Kafka from {repository}: {error}.\n"
            "Try again with a network, or give --brokers HOST:PORT to use a running Kafka, "
            "or --kafka-home FOLDER to use a Kafka 4 that is already on disk."
        ) from None
    finally:
        threads.shutdown(cancel_futures=True)
