"""The user's own questions, each with a known answer."""
