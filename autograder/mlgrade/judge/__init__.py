"""Stage 5: values become verdicts, outside the process that computed them."""
