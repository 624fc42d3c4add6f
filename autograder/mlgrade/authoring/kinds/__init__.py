"""Short forms of question. Each says how it is shown and probed; the engine knows only probes."""
