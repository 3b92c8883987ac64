"""Made-up states of a crawl."""

from spotcrawl.ops.status.report import Reporter
from spotcrawl.services.status.progress import STAGES, Snapshot, Stage
from spotcrawl.topics.records import Details, Totals


def report_of(*domains, at=1.8e9, done=False, running=1, texts=(), skips=(), **totals):
    stages = {name: Stage() for name in STAGES}
    snapshot = Snapshot(at, 1, {0: Totals(**totals)}, {0: Details([*domains])}, stages, {})
    snapshot.done = done
    snapshot.texts.update(texts)
    snapshot.skips.update(skips)
    return Reporter().report(snapshot, dict.fromkeys(STAGES, running))
