"""From records to metrics, gates and the run folder, without pytest."""
