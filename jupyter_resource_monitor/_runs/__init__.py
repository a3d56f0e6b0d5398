"""Which cell each kernel runs, on which line, and what each run took."""
