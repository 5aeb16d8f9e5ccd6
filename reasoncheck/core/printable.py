"""Text that is safe to show."""


def printable(text: str) -> str:
    """One line in which no character can steer a terminal or break an XML file."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)
