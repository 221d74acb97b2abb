from orexis.app.cli.main import main

main()
