"""Which of a fetcher's partitions wait because their pages are not being read.

It asks only about partitions of its own numbers, so the work does not grow with the fleet, and
one reader that is behind holds up only as many partitions as it has.
"""

from spotcrawl.services.context import Context
from spotcrawl.streams.kafka.lag import note_of
from spotcrawl.streams.kafka.partitions import TopicPartition

# Documents are small, and keyed by content, so that holding one partition of pages hardly relieves
# one of theirs. They wait in Kafka while a seen-set is rebuilt, up to so many times --backlog.
DOCUMENTS_A_PAGE = 200


def behind(context: Context, owned: set[int]) -> set[int]:
    cluster = context.cluster
    names = context.names
    backlog = context.settings.backlog
    pages = {TopicPartition(names.pages, n): backlog for n in owned}
    documents = {TopicPartition(names.documents, n): DOCUMENTS_A_PAGE * backlog for n in owned}
    limits = {"extract": pages, "links": pages, "store": pages | documents}
    committed = {name: cluster.committed(names.group(name), tps) for name, tps in limits.items()}
    ends = cluster.ends(pages | documents)
    return {
        tp.partition
        for reader, limit_of in limits.items()
        for tp, limit in limit_of.items()
        if ends[tp] - note_of(committed[reader].get(tp)).read >= limit
    }
