"""Back ends. This is the only package that imports torch, captum or llama_cpp."""
