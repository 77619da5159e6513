"""Print the commands, flags and Python API of the installed compile-wiki, one name on each line.

The Python of a scratch environment runs this as a script. It uses only what every release has.
"""

import contextlib
import inspect
import io
import re

import compile_wiki
from compile_wiki.cli import main


def help_rows(command, heading):
    """The left column under a heading of `--help`, such as `-o, --output FILE` under `Options`."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main([*command, "--help"]) == 0
    sections = dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", output.getvalue(), re.MULTILINE))
    section = sections.get(heading, "")
    if heading == "Commands" and not command:  # They may be grouped, under any headings.
        section = "".join(rows for name, rows in sections.items() if name != "Options")
    return re.findall(r"^  (\S+(?: \S+)*)", section, re.MULTILINE)


def describe_command(*command):
    name = " ".join(["compile-wiki", *command])
    print(f"command: {name}")
    for row in help_rows(command, "Options"):
        for flag in re.findall(r"(?<!\S)--?[\w-]+", row):
            print(f"flag: {name} {flag}")
    for row in help_rows(command, "Arguments"):
        for choices in re.findall(r"<(\w+(?:\|\w+)+)>", row):  # For example, `action <list|show>`.
            for choice in choices.split("|"):
                print(f"command: {name} {choice}")
    for subcommand in help_rows(command, "Commands"):
        describe_command(*command, subcommand)


def describe_api():
    for name in compile_wiki.__all__:
        print(f"API name: {name}")
        value = getattr(compile_wiki, name)
        if not inspect.isfunction(value):
            continue
        for position, parameter in enumerate(inspect.signature(value).parameters.values()):
            print(f"API parameter: {name}({parameter.name})")
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.VAR_POSITIONAL):
                print(f"API parameter: {name}({parameter.name}) at position {position}")
            if parameter.default is not parameter.empty:
                print(f"API parameter: {name}({parameter.name}) is optional")


if __name__ == "__main__":
    describe_command()
    describe_api()
