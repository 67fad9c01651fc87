from transglot.cli.main import main

main()
