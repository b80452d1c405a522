"""A TCP relay on loopback whose connections can go dead without a goodbye, as in a power cut."""

import select
import socket
import threading
from contextlib import suppress


class Wire:
    def __init__(self, target):
        self._target = "127.0.0.1", int(target.rpartition(":")[2])
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self._other_end, self._sockets, self._open = {}, [self._listener], True
        self._thread = threading.Thread(target=self._relay)

    def cut(self):
        """Today's connections stay open and carry nothing. New ones work."""
        self._other_end = {}

    def _relay(self):
        while self._open:
            ends = self._other_end
            for end in select.select([self._listener, *ends], [], [], 0.05)[0]:
                if end is self._listener:
                    near, far = end.accept()[0], socket.create_connection(self._target)
                    self._other_end |= {near: far, far: near}
                    self._sockets += near, far
                    continue
                if ends is not self._other_end:  # cut during the wait
                    break
                with suppress(OSError):
                    if data := end.recv(2**16):
                        ends[end].sendall(data)
                        continue
                    ends[end].shutdown(socket.SHUT_WR)
                del ends[end]

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._open = False
        self._thread.join()
        for end in self._sockets:
            end.close()
