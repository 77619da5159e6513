"""The page that explains the team's folder to someone who comes upon it."""

NAME = "README.md"

# Two branches may each add this file. They merge only while it is the same for everyone, so it has no
# template, and a change to it can conflict with what an earlier release writes.
TEXT = """\
# What we have learned about this project

Each file here holds one rule, decision, fact or pitfall. The folders are the index, one for each subject.

`compile-wiki share` writes these files from what a teammate's coding agent was taught. Review them as you
would code, because the agent of everyone who uses compile-wiki is told the ones that matter to its task.

| To | Do this |
|---|---|
| Correct an entry | Edit its file. The name need not follow the words. |
| Remove an entry | Delete its file. It is not shared again unless someone asks for it by its id. |
| Change its subject | Move the file to another folder. |
| Rename a file | Change only the words before `--`. The rest, or a name such as `w7kzliqw.md`, is its id. |
| Add an entry | Write a sentence in a new `.md` file. Lines that start with `Why:` or `Fix:` may follow. |
| Check the folder | Run `compile-wiki lint`. |

This page is not an entry. It is written once, and is yours to change.
"""
