"""The `recover` command, and the same within `crawl`."""

from collections.abc import Callable
from itertools import chain
from typing import TypeVar

from spotcrawl.ops.broker import alarm
from spotcrawl.ops.broker.witness import LossDetector
from spotcrawl.ops.runner import seeding
from spotcrawl.ops.runner.display import Display
from spotcrawl.ops.runner.foreground import Stopped, claim_folder, stop_on_signals
from spotcrawl.services.corpus.files import packing
from spotcrawl.services.corpus.outputs import open_output
from spotcrawl.services.settings import last_run
from spotcrawl.services.settings.options import Settings, Trait, options_with
from spotcrawl.streams.errors import RecordsLostError, UserError
from spotcrawl.topics.records import Seed

T = TypeVar("T")
_MAX_RECOVERIES = 2  # in one run


def recover(settings: Settings) -> int:
    from spotcrawl.ops.runner.rebuilding import rebuild  # DuckDB loads slowly

    output = open_output(settings.output)
    if not any(map(output.names, (packing.SEEDS, "urls"))):
        raise UserError(f"There is no crawl's output in {output.location}. Check --dir and --out.")
    _refuse_forgotten_options(settings)
    given = seeding.gather([], settings)
    claim_folder(settings)
    output.check_writable()
    display = Display()
    try:
        stop_on_signals()
        account = rebuild(settings, given, display)
    except Stopped as stop:
        display.close()
        display.tell("Stopped. Run the same command again before the crawl goes on.")
        return stop.exit_status
    finally:
        display.close()
    print(*account, sep="\n")
    if settings.brokers:
        print("The services can run again.")
    else:
        command = f"spotcrawl crawl{settings.place_flags}"
        print(f"`{command}`, with the crawl's options, goes on from here.")
    return 0


def recovering(settings: Settings, typed: list[Seed], display: Display, run: Callable[[], T]) -> T:
    """Calls `run`, and again after a recovery if the folder's broker has lost records."""
    recoveries = 0
    while True:
        try:
            if not settings.brokers:
                _examine_folder(settings)
            return run()
        except RecordsLostError as loss:
            from spotcrawl.ops.runner.rebuilding import rebuild, seeds_in_files

            if settings.brokers:  # others may be using it, so its topics are not deleted unasked
                raise alarm.advice(loss) from None
            if recoveries == _MAX_RECOVERIES:
                raise UserError(f"Kafka keeps losing records: {loss}. Check its disk.") from None
            if last_run.differences(settings, ["out"]):
                raise UserError(
                    f"Kafka has lost records: {loss}. To recover them, give the last run's --out."
                ) from None
            _refuse_forgotten_options(settings)
            recoveries += 1
            display.announce([f"Kafka has lost records: {loss}. Recovering from the output."])
            display.announce(rebuild(settings, chain(typed, seeds_in_files(settings)), display))


def _refuse_forgotten_options(settings: Settings) -> None:
    """Without them the archived pages would give other links, and the queue would lose some."""
    if flags := last_run.left_out(settings, (*options_with(Trait.SHAPES_LINKS), "site_file")):
        raise UserError(
            f"A recovery needs the last run's {' and '.join(flags)}. Give the command with --same."
        )


def _examine_folder(settings: Settings) -> None:
    """Before the broker starts, since it might not start on what is left."""
    witness = LossDetector(settings)
    with witness.broker_kept_down() as is_down:
        if is_down:
            witness.examine()
    if sign := witness.loss():
        raise RecordsLostError(sign)
