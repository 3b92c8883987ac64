"""WARC records, written by hand so that they can have each crawler's habits, and any damage."""

import base64
import gzip
import hashlib
import uuid

HTML = "Content-Type: text/html"


def digest(data):
    return "sha1:" + base64.b32encode(hashlib.sha1(data).digest()).decode()


def record(kind, url, block, second=0, **fields):
    """`Refers_To=…` gives the field WARC-Refers-To."""
    fields = {
        "Type": kind,
        "Target_URI": url,
        "Date": f"2026-01-01T12:00:{second:02}Z",
        "Record_ID": f"<{uuid.uuid5(uuid.NAMESPACE_URL, f'{kind} {url} {second}').urn}>",
        "Block_Digest": digest(block),
        **fields,
    }
    header = "".join(f"WARC-{name.replace('_', '-')}: {text}\r\n" for name, text in fields.items())
    return (
        f"WARC/1.0\r\n{header}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n" * 2
    )


def head(*headers, status=200):
    return "\r\n".join([f"HTTP/1.1 {status} Whatever", *headers, "", ""]).encode()


def response(url, payload, *headers, status=200, **fields):
    fields = {"Payload_Digest": digest(payload), **fields}
    return record("response", url, head(*headers or [HTML], status=status) + payload, **fields)


def chunked(data):
    chunks = [data[:20], data[20:], b""]
    return b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)


def members(records):
    return b"".join(gzip.compress(each, mtime=0) for each in records)
