"""The one process that owns the model, and the client through which tests reach it."""
