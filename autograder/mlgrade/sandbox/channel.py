"""Length-prefixed messages over a socket, with a limit on each one's size."""

import socket

from mlgrade_checks.values.plain import TooLarge

NO_LIMIT = 2**32
_CHUNK_BYTES = 1 << 16  # past 128 KB, malloc maps fresh memory for each read
FORK, END, IMPORT, READY = b"f", b"e", b"i", b"ready"


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._buffer = bytearray()

    def send(self, message: bytes) -> None:
        length = len(message).to_bytes(4, "little")
        for piece in (length, message) if len(message) > _CHUNK_BYTES else (length + message,):
            self.connection.sendall(piece)

    def take(self, limit: int) -> bytes | None:
        """The next message, if the whole of it has already arrived."""
        if len(self._buffer) < 4:
            return None
        end = 4 + int.from_bytes(self._buffer[:4], "little")
        if end - 4 > limit:
            raise TooLarge("a message past its limit")
        if len(self._buffer) < end:
            return None
        message = bytes(memoryview(self._buffer)[4:end])
        del self._buffer[:end]
        return message

    def fill(self) -> None:
        """Wait for more bytes. Raises EOFError once the other end has closed."""
        data = self.connection.recv(_CHUNK_BYTES)
        if not data:
            raise EOFError
        self._buffer += data

    def receive(self, limit: int = NO_LIMIT) -> bytes:
        while (message := self.take(limit)) is None:
            self.fill()
        return message

    def close(self) -> None:
        self.connection.close()
