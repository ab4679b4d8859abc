from archml.cli.main import main

main()
