"""The body of a request in each protocol, from a prompt in OpenAI's chat shape."""
