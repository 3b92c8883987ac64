from spotcrawl.ops.cli import main

main()
