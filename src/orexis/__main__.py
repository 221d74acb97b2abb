from orexis.cli.main import main

main()
