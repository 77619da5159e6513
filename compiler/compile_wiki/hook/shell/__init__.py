"""Read a shell command line, without running any of it.

`script.commands` gives everything that the line would run, as the programs get it. Guards use that.
`steps.steps` gives only the line's outer steps, as typed, which is how digests and fixes quote them.

    scanner.py    moves through the text: blanks, operators, here-documents
    words.py      takes the quotes off a word, and fills in its variables
    script.py     puts words together into commands, pipes, loops and functions
    state.py      follows what each command changes: the folder and the variables
    launchers.py  sees through `sudo`, `xargs`, `bash -c` and the like
    outline.py    cuts the line into its outer steps
    steps.py      says what a step is for, and whether two try the same thing

`shlex` is too slow to import in a hook. So is `re` before every tool call, so `commands` does without it.
"""
