"""A host whose pages keep matching those of an older twin becomes its alias."""

from spotcrawl.services.frontier.partition import Partition
from spotcrawl.services.frontier.tables.rows import Domain, Entry, Host
from spotcrawl.services.rules.urls.normal import twins_of
from spotcrawl.topics.keys import domain_of

MATCHES_NEEDED = 5  # of pages that differ from each other, so that one error page proves nothing
_MISMATCHES_FORGIVEN = 2  # a page may change between two requests
_MAX_ROUNDS = 10  # each mismatch asks for MATCHES_NEEDED more, up to so many times in all


def introduce(partition: Partition, host: Host, domain: Domain) -> None:
    if domain.hosts == 1:
        return
    for origin in twins_of(host.origin):
        if domain_of(origin) != domain.name:
            continue
        if twin := partition.hosts.get(origin):
            host.twins.append(origin)
            twin.twins.append(host.origin)


def compare(partition: Partition, host: Host, entry: Entry) -> None:
    for origin in host.twins:
        twin = partition.hosts.get(origin)
        if not twin or twin.alias_of or host.alias_of:
            continue
        other = partition.urls.get(origin + entry.url[len(host.origin) :])
        if not other or not other.checksum:
            continue
        older, younger = (host, twin) if host.number < twin.number else (twin, host)
        if other.checksum != entry.checksum:
            younger.unlike += 1
            if younger.unlike > _MISMATCHES_FORGIVEN:
                younger.alike.clear()
        elif entry.checksum not in younger.alike:
            younger.alike.append(entry.checksum)
            if len(younger.alike) >= MATCHES_NEEDED * min(1 + younger.unlike, _MAX_ROUNDS):
                younger.alias_of = older.origin
                younger.alike = []
