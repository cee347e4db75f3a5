"""The checksum that ends a draft. It tells whether a later import may replace the file without losing an edit."""

from __future__ import annotations

import hashlib

MARK = "# Starter declarations from `cwrap import`."
_STAMP = "# `cwrap import --rules` replaces this file only while it has this checksum: "


def stamped(text: str) -> str:
    """Appends the checksum line."""
    return f"{text}\n{_STAMP}{hashlib.sha256(text.encode()).hexdigest()[:16]}\n"


def is_draft(data: bytes) -> bool:
    """Whether a file starts as the importer's drafts do."""
    return data.startswith(MARK.encode())


def is_unedited(data: bytes) -> bool:
    """Whether a draft still ends with the checksum of its text."""
    text = data.decode(errors="replace").replace("\r\n", "\n")  # Git may have changed the line ends
    return text == stamped(text.rpartition(f"\n{_STAMP}")[0])
