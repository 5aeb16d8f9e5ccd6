"""Reading case files, and choosing which of their cases a run takes."""
