"""Which fixes may reach an agent unreviewed: those whose every step is of a kind known to be harmless.

Each `doubt_` function says why a person must see the fix first, or returns "".
This is in `hook/` because hooks must check what an earlier release published, until it is published again.
"""
