"""The reference pages of the manual, made from the code. `make docs` writes them, and a test checks them."""

import json
from pathlib import Path

from typer.main import get_command

from compile_wiki import cli
from compile_wiki.cli.parser import build
from compile_wiki.core import config
from compile_wiki.llm.defaults import DEFAULTS

DOCS = Path(__file__).parents[2] / "docs"
MARK = "<!-- Made by `make docs` from here on. -->\n"
COMMON = ("--project", "--json", "--yes")


def all_commands():
    for name, command in get_command(build(list(cli.COMMANDS))).commands.items():
        if hasattr(command, "commands"):
            yield from ((f"{name} {verb}", subcommand) for verb, subcommand in command.commands.items())
        else:
            yield name, command


def commands():
    lines = []
    for name, command in all_commands():
        usage, rows = [name], []
        for parameter in command.params:
            is_option = parameter.param_type_name == "option"
            if is_option and parameter.opts[0] in COMMON:
                usage.append(f"[{parameter.opts[0]}]")
            elif not parameter.hidden:
                value = "" if is_option and parameter.is_flag else parameter.metavar or parameter.name.upper()
                label = f"{parameter.opts[0]} {value}".strip() if is_option else value
                usage += [] if is_option else [value]
                rows += [f"- `{label}`: {parameter.help}"] if parameter.help else []
        lines += [
            f"### `{' '.join(usage)}`",
            "",
            " ".join(command.help.split()),
            "",
            *rows,
            *[""] * bool(rows),
        ]
    return lines


def settings():
    lines = ["| Setting | Default | Meaning |", "|---|---|---|"]
    for name, field in config.FIELDS.items():
        choices = ", ".join(f"`{choice}`" for choice in field.metadata.get("choices", ()) if choice)
        about = field.metadata["about"] + f" One of {choices}." * bool(choices)
        lines.append(f"| `{name}` | `{json.dumps(field.default)}` | {about} |")
    lines += ["", "## Each provider's defaults", ""]
    names = ("model", "request_tokens", "reply_tokens", "parallel_calls")
    lines += [f"| Provider | {' | '.join(f'`{name}`' for name in names)} |", "|---" * 5 + "|"]
    for provider, defaults in DEFAULTS.items():
        lines.append(f"| `{provider}` | {' | '.join(str(getattr(defaults, n) or 'none') for n in names)} |")
    return lines


def pages():
    for name, lines in {"commands.md": commands(), "settings.md": settings()}.items():
        head = (DOCS / name).read_text(encoding="utf-8").partition(MARK)[0]
        yield DOCS / name, head + MARK + "\n" + "\n".join(lines).strip() + "\n"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, encoding="utf-8")
