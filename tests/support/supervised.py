"""A crawl whose services run one by one, as on a fleet."""

from spotcrawl.services.status.progress import Watcher
from spotcrawl.streams.retrying import patiently
from tests.support.crawls import SERVICES, wait_for


def begin(crawl, *seeds):
    crawl.settings["flush_seconds"] = 1
    crawl.run("topics", "create")
    for seed in seeds:
        crawl.produce(crawl.names.seeds, seed.encode())


class Supervised:
    """Starts services again when they exit, as systemd would."""

    def __init__(self, crawl):
        self.crawl, self.starters, self.processes = crawl, {}, {}
        self.watcher = Watcher(crawl.cluster, crawl.names)

    def boot(self, machine, services=SERVICES):
        for name in services:
            self.add(
                (machine, name), lambda n=name: self.crawl.start_services(n, machine=machine)[n]
            )

    def add(self, key, start):
        self.starters[key], self.processes[key] = start, start()

    def take(self, machine):
        return [self.processes.pop(key) for key in list(self.processes) if key[0] == machine]

    def until(self, condition):
        def check():
            for key, process in self.processes.items():
                if not process.is_running():
                    self.processes[key] = self.starters[key]()
            return condition()

        return wait_for(check, 200)

    def until_done(self):
        self.until(lambda: patiently(self.watcher.look).done)
