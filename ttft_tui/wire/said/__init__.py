"""The assistant's own message, gathered from a reply's frames in each protocol, to be sent back as history."""
