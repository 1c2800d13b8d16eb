"""Sockets that stamp bytes on arrival, the channel to a server over them, and what its failures mean."""
