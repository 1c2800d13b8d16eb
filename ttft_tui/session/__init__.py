"""The two sources of events, a live run and a replay, and the processes behind them."""
