"""JSON through the C code behind `json`. The package imports `re`, which takes a third of a hook's time."""

from _json import make_scanner

from compile_wiki.hook import Json


class _Options:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_int, parse_float, parse_constant = int, float, float


def parse_object(raw: bytes) -> Json:
    """The same as `dict(json.loads(raw))`. Anything but valid JSON in UTF-8 is left to that."""
    try:
        text = raw.decode().strip(" \t\r\n")
        value, end = make_scanner(_Options)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return dict(value)
    except Exception:
        pass  # Until `json` is imported, the scanner cannot raise the right error.
    import json

    return dict(json.loads(raw))
