"""Messages over pipes."""

import os
from typing import IO


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(4) + message)
    stream.flush()


def receive(stream: IO[bytes], limit: int = 2**32) -> bytes:
    """Return the next message. Raise EOFError if there is no whole one within the limit."""
    header = stream.read(4)
    size = int.from_bytes(header)
    if len(header) < 4 or size > limit or len(message := stream.read(size)) < size:
        raise EOFError
    return message


def take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Return standard input and output for private use, and put the null device in their place."""
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    os.close(null)
    return reader, writer
