"""The transformers back end."""

from reasoncheck.core.threads import import_threaded

import_threaded("torch")
