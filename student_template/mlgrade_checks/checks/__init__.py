"""Cases: running them beside an answer, enforcing bans, and judging the outputs."""
