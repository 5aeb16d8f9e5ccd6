"""What is true of any reply, whatever was asked. It is given plain text, and knows no check."""
