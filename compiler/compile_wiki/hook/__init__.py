"""What hooks run, and the formats that they share with the rest.

Standard library only, and little of that: `re`, `json`, `typing` and `pathlib` each cost a good part
of the interpreter's own start-up, which the user waits for on every turn. For the same reason, a module
that only some runs need is imported where it is used.
"""
