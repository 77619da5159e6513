import re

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
