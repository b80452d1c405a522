"""From the sockets to the store: decoding, validation, and the run of each frame."""
