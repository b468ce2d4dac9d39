"""A page is one HTML document that carries its style, its scripts and its data.

So a served page and a saved one are made alike, and the server has no files to hand out.
"""

import hashlib
import html
import json
from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

_STATIC = files("waysay.viewer") / "static"


def page(script: str, title: str, data: Mapping[str, Any]) -> str:
    """The page that `static/<script>.js` builds from `data`. It is all ASCII."""
    # With no "<" left in it, no text can close the element that holds the data.
    content = json.dumps({"title": title, **data}, separators=(",", ":"), allow_nan=False)
    content = content.replace("<", "\\u003c")
    modules = {
        f"waysay/{file.name}": data_url("text/javascript", _as_module(file.name))
        for file in sorted(_STATIC.iterdir(), key=lambda file: file.name)
        if file.name.endswith(".js")
    }
    return Template(_read("page.html")).substitute(
        # No text can hold its own digest, and the same data still gives the same bytes.
        nonce=hashlib.sha256(content.encode()).hexdigest(),
        title=html.escape(title).encode("ascii", "xmlcharrefreplace").decode(),
        icon=data_url("image/svg+xml", _read("icon.svg").encode()),
        style=_read("style.css"),
        modules=json.dumps({"imports": modules}),
        data=content,
        script=script,
    )


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def _as_module(name: str) -> bytes:
    """A module in a data URL has no folder, so it finds the others through the import map."""
    source = _read(name).replace('from "./', 'from "waysay/')
    return f"{source}\n//# sourceURL={name}".encode()


def _read(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
