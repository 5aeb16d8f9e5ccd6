"""The layouts in which questions are stored."""
