"""Writes frames of AWS's binary event stream."""

import base64
import json
import struct
import zlib


def frame(headers, payload, other_headers=b""):
    head = other_headers + b"".join(
        bytes([len(name)]) + name + b"\x07" + len(value).to_bytes(2) + value
        for name, value in ((name.encode(), value.encode()) for name, value in headers.items())
    )
    lengths = struct.pack(">II", 16 + len(head) + len(payload), len(head))
    body = lengths + zlib.crc32(lengths).to_bytes(4) + head + payload
    return body + zlib.crc32(body).to_bytes(4)


def chunk(event):
    payload = {"bytes": base64.b64encode(json.dumps(event, indent=1).encode()).decode(), "p": "ab"}
    return frame({":message-type": "event", ":event-type": "chunk"}, json.dumps(payload).encode())
