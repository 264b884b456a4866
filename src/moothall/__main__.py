from moothall.cli import main

main()
