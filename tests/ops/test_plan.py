from dataclasses import replace

import pytest

from spotcrawl.ops.cli import program as cli
from spotcrawl.ops.plan.sizing import Assumptions, dollars_for, fleet_for

ROUND = Assumptions(
    worker_ms=10, state_share=0, broker_ms=1, warc_kb=45, text_kb=5, busy=0.5, preempted=0.1
)
PAGES, DAYS = 864e6, 10  # 1,000 a second


def test_a_fleet_is_sized_from_the_rate():
    fleet = fleet_for(PAGES, DAYS, ROUND, spot=False)
    assert (fleet.workers, fleet.partitions, fleet.brokers) == (10, 20, 1)
    assert (fleet.broker_in_mb_s, fleet.broker_out_mb_s, fleet.stored_gb) == (50, 150, 43_200)
    assert fleet_for(PAGES, DAYS, ROUND, spot=True).workers == 11
    assert fleet_for(PAGES, DAYS, replace(ROUND, replication=3), spot=True).brokers == 3


def test_state_machines_run_on_demand_and_their_disks_hold_both_seen_sets():
    given = replace(ROUND, state_share=0.2, urls_per_page=10, url_bytes=100, text_bytes=400)
    fleet = fleet_for(PAGES, DAYS, given, spot=True)
    assert (fleet.workers, fleet.state_machines) == (9, 2)
    assert fleet.frontier_disk_gib == pytest.approx(864e9 / 2**30)
    assert fleet.store_disk_gib == pytest.approx(345.6e9 / 2**30)
    bill = dollars_for(PAGES, DAYS, given, spot=True)
    assert bill["state machines"] == pytest.approx(2 * 240 * 0.0845)
    without = dollars_for(PAGES, DAYS, replace(given, text_bytes=0), spot=True)
    assert bill["disks"] - without["disks"] == pytest.approx(fleet.store_disk_gib * 0.1 * 240 / 730)


def test_only_workers_and_their_addresses_are_cheaper_on_spot():
    spot, demand = (dollars_for(PAGES, DAYS, ROUND, spot) for spot in (True, False))
    assert demand["workers"] == pytest.approx(10 * 240 * 0.0845)
    assert spot["GCS storage"] == pytest.approx(864)
    assert {item for item in spot if spot[item] < demand[item]} == {"workers", "addresses"}


def test_the_command_prints_its_assumptions_and_takes_other_prices(capsys):
    assert cli.status_of(["plan", "--pages", "10e9", "--days", "5", "--assume", "spot-hour=0"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["pages", "a", "second", "23,148", "23,148"] in lines
    assert ["spot_hour", "0", "given"] in [line[:3] for line in lines]
    assert ["workers", "0.00"] in [line[:2] for line in lines]


@pytest.mark.parametrize(
    "words",
    [
        ["--days", "0"],
        ["--pages", "many"],
        ["--assume", "luck=1"],
        ["--assume", "busy=0"],
        ["--assume", "state_share=2"],
    ],
)
def test_a_bad_figure_is_told(words, capsys):
    assert cli.status_of(["plan", *words]) == 2
    assert words[0] in capsys.readouterr().err
