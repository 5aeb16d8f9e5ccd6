"""reasoncheck: a pytest suite that tells whether a language model reasons or matches patterns."""

__version__ = "0.1.0"
