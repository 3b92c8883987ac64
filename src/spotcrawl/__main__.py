import os
import sys

from spotcrawl.ops.runner.handing_down import handed_down

if sys.argv[1:2] == ["run"] and (settings := handed_down(os.environ)):
    # A service of `crawl` has nothing to parse, which saves it 5 MiB and a tenth of a second.
    from spotcrawl.ops.commands.service import run

    os._exit(run(settings, sys.argv[2]))

from spotcrawl.ops.cli import main

main()
