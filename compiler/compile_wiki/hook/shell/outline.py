"""A command line's outer steps, as they were typed.

This is rougher than `script.py`: it does not follow `$(...)` or an escaped quote. In return it is several
times faster, and it gives steps for a broken line too. Digests quote its tokens, so changes show there.
"""

HERE_DOCUMENT = "…"  # The token that stands for one.
_HERE_DOCUMENT = r"""(?s)<<-? ?["']?(\w+)["']?.*?(?:\n\s*\1\b|\Z)"""
_TOKEN = r"""\d?>&\d|&&|\|\||[;|\n]|(?:"[^"]*"?|'[^']*'?|[^\s;|])+"""
_LAUNCHER = (
    r"(?:(?:uv|poetry|pipenv|pdm|hatch) run|(?:npm|pnpm|yarn|mise|bundle) exec(?: --)?"
    r"|npx|bunx|uvx|sudo|time|env|timeout \d+\w?|python[\d.]* -m) "
)


def split(command: str) -> list[tuple[list[str], list[str]]]:
    """Each step's tokens before and from its first pipe or redirection: `a -x | b` has `a -x` and `| b`."""
    import re  # Late: `last_program` runs in a hook, and does without it.

    command = command.replace("\\\n", " ")
    if "<<" in command:
        command = re.sub(_HERE_DOCUMENT, f" {HERE_DOCUMENT}", command)
    steps: list[tuple[list[str], list[str]]] = [([], [])]
    piped = False
    for token in re.findall(_TOKEN, command):
        if token in ("&&", "||", ";", "&", "\n"):
            steps.append(([], []))
            piped = False
        elif token == "|" or token[0] in "<>" or (token[0] in "&0123456789" and token[1:2] in ("<", ">")):
            piped = True
            steps[-1][1].append(token)
        else:
            steps[-1][1 if piped else 0].append(token)
    return [(tokens, rest) for tokens, rest in steps if tokens or rest]


def stops_at_failure(command: str) -> bool:
    """Whether any step's failure is the whole line's, as it is when only `&&` joins them."""
    import re  # Late: `last_program` runs in a hook, and does without it.

    tokens = re.findall(_TOKEN, command.replace("\\\n", " ").strip().rstrip(";"))
    return {"|", "||", ";", "&", "\n"}.isdisjoint(tokens)


def variables_and_words(tokens: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A step's variables, and its program and arguments: `A=1 uv run bin/x -q` has `A=1` and `x -q`."""
    import re  # Late: `last_program` runs in a hook, and does without it.

    variables = []
    while tokens:
        name, equals, _ = tokens[0].partition("=")
        if equals and name.isidentifier() and name[0].isascii():
            variables.append(tokens[0])
            tokens = tokens[1:]
        elif tokens[0] in ("export", "if", "then", "else", "while", "until", "do", "!"):
            tokens = tokens[1:]
        else:
            tokens = [tokens[0].strip("\"'(").rpartition("/")[2], *tokens[1:]]
            launcher = re.match(_LAUNCHER, " ".join(tokens[:4]))
            if not launcher:
                break
            tokens = tokens[launcher[0].count(" ") :]
    return tuple(variables), tuple(tokens)


def last_program(command: str) -> str:
    """The program after the last `&&`. Stored signatures hash it, so it must go on ignoring quotes."""
    words = command.rpartition("&&")[2].split()
    return next((word.rpartition("/")[2] for word in words if "=" not in word), "")
