"""A service or a crawl whose settings are handed down. It has no options to parse.

python -m spotcrawl.ops.runner.child [GUEST] run SERVICE
python -m spotcrawl.ops.runner.child crawl
"""

import os
import sys

from spotcrawl.services.settings.children import handed_down
from spotcrawl.streams.errors import UserError


def main(words: list[str]) -> int:
    settings = handed_down()
    if words == ["crawl"]:
        from spotcrawl.ops.runner.crawl import crawl

        try:
            return crawl(settings, [])
        except UserError as error:
            print(error, file=sys.stderr)
            return 1
    from spotcrawl.ops.runner.service import run

    *guest, _, service = words
    return run(settings, service, *guest)


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))  # as the command does, for Kafka's clients
