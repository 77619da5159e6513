"""Keep one person's machines in step, through a git remote.

    store  <- replica.py ->  ledger.py  <- remote.py ->  one branch for each machine

`run.py` drives these, `changes.py` merges the versions of one learning, and `conflicts.py` settles
different learnings that repeat or reverse each other.
"""
