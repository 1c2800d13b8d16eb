from ttft_tui.cli import main

main()
