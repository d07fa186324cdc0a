from skyshrike.cli import main

main()
