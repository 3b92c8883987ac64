"""The `plan` command."""

from dataclasses import fields

from spotcrawl.ops.plan.sizing import Assumptions, dollars_for, fleet_for
from spotcrawl.services.settings import parsers as parse
from spotcrawl.streams.errors import UsageError

_DIVISORS = ("worker_ms", "vcpus", "busy", "broker_mb_s", "replication", "flush_seconds")
_ROWS = {
    "pages_per_second": "pages a second",
    "hosts_at_once": "hosts asked at once",
    "workers": "workers",
    "state_machines": "state machines",
    "partitions": "partitions",
    "brokers": "brokers",
    "broker_in_mb_s": "into the brokers, MB/s",
    "broker_out_mb_s": "out of the brokers, MB/s",
    "broker_disk_gib": "brokers' disks, GiB",
    "frontier_disk_gib": "frontiers' disks, GiB",
    "store_disk_gib": "stores' disks, GiB",
    "stored_gb": "output, GB",
}


def plan(pages: float, days: float, assume: tuple[str, ...]) -> None:
    chosen = dict(map(_assumption_in, assume))
    given = Assumptions(**chosen)
    fleets = [fleet_for(pages, days, given, spot) for spot in (True, False)]
    bills = [dollars_for(pages, days, given, spot) for spot in (True, False)]

    def row(label: str, values: list[float], form: str) -> None:
        print(f"  {label:<28}", *(f"{value:>14{form}}" for value in values))

    print(f"A projection for {pages:,.0f} pages in {days:g} days\n")
    print(f"{'Fleet':<30} {'Spot':>14} {'on demand':>14}")
    for name, label in _ROWS.items():
        values = [getattr(fleet, name) for fleet in fleets]
        is_small = isinstance(values[0], float) and values[0] < 100
        row(label, values, ",.1f" if is_small else ",.0f")
    print("\nDollars")
    for item in bills[0]:
        row(item, [bill[item] for bill in bills], ",.2f")
    totals = [sum(bill.values()) for bill in bills]
    row("total", totals, ",.2f")
    row("for each million pages", [total / pages * 1e6 for total in totals], ",.2f")
    print("\nAssumptions (change one with --assume NAME=VALUE)")
    for each in fields(given):
        source = "given" if each.name in chosen else each.metadata["source"]
        value = getattr(given, each.name)
        print(f"  {each.name:<20}{value:>8g}  {source:<12}{each.metadata['text']}")
    print("  List prices are Google Cloud's in us-central1, July 2026.")


def _assumption_in(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    name = name.replace("-", "_")
    names = [each.name for each in fields(Assumptions)]
    if name not in names:
        raise UsageError(f'--assume: "{name}" is not one of {", ".join(names)}.')
    least = 0.001 if name in _DIVISORS else 0
    number = parse.number(least).parse(value, f"--assume {name}")
    if name == "state_share" and number >= 1:
        raise UsageError(f"--assume state_share: {value} is not a share below 1.")
    return name, number
