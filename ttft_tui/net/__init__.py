"""Sockets that stamp bytes on arrival, and the httpx transport over them."""
