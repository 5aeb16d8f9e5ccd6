"""Making the variants of a pair from its text alone, whether generated or from a file."""
