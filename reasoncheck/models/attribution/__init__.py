"""Scoring the words of a question by how they move a model's answer."""
