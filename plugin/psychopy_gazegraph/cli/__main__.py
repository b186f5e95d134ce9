from psychopy_gazegraph.cli import main

main()
