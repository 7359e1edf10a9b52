from sideman.cli import main

main()
