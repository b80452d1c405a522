"""The tracker's side of the socket."""
