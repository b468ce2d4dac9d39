from waysay.cli import main

main()
