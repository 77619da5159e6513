import re
import shlex

from compile_wiki.cli import COMMANDS
from support import REPOSITORY, reference

PAGES = [REPOSITORY / "README.md", *sorted(reference.DOCS.glob("*.md"))]


def test_the_reference_pages_match_the_code():
    for path, text in reference.pages():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


def test_every_link_command_and_flag_in_the_manual_exists():
    flags = set(re.findall(r"--[a-z-]+", (reference.DOCS / "commands.md").read_text(encoding="utf-8")))
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        prose = re.sub(r"(?s)```.*?```", "", text)
        assert [
            link for link in re.findall(r"\]\((?!http)([^)#]+)", prose) if not (page.parent / link).exists()
        ] == []
        for command, rest in re.findall(
            r"(?m)(?:^|`)compile-wiki ([a-z]+)([^`#\n]*)", re.sub("(?m)^# .*", "", text)
        ):
            assert command in COMMANDS and set(re.findall(r"--[a-z-]+", rest)) <= flags, (
                page.name,
                command,
                rest,
            )


def test_every_example_in_the_manual_gets_past_the_parser():
    commands = dict(reference.all_commands())
    manual = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    blocks = "\n".join(re.findall(r"(?s)```sh\n(.*?)```", manual))
    examples = [shlex.split(line, comments=True) for line in re.findall(r"(?m)^compile-wiki (.+)", blocks)]
    assert len(examples) > 20
    for words in filter(None, examples):
        length = 2 if " ".join(words[:2]) in commands else 1
        name = " ".join(words[:length])
        # This raises if it cannot read the arguments. It runs nothing.
        commands[name].make_context(name, words[length:])
