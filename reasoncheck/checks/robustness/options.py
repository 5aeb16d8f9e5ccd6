"""The robustness check has no options of its own: it varies the cases of the other checks."""

FIXTURE = "variant"

OPTIONS = None

PRESETS: dict[str, dict[str, object]] = {}
