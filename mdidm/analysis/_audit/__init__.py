"""Which small edits flip a prediction: the edits, their search, and the verdicts."""
