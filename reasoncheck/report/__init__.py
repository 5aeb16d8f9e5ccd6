"""Pages and charts, drawn from a finished run."""
