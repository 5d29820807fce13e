from hakari.cli import main

main()
