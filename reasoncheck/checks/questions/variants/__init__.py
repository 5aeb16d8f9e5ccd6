"""Making the variants of a question: new numbers, rotated options and hints."""
