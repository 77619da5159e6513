"""Match paths against globs, without `fnmatch`, which imports `re`."""

MOST_CHOICES = 64


def covers(globs: list[str], path: str, is_tree: bool = False) -> bool:
    """Whether the globs hold the path, which goes from the project's root. One with `!` in front excludes.

    With `is_tree` the path stands for all that is in it too, as it does for `rm -r`.
    """
    parts = path.split("/") if path != "." else []
    is_covered = all(glob.startswith("!") for glob in globs)
    for glob in globs:
        if glob.startswith("!"):
            if _holds(glob[1:], parts, False):
                return False
        elif not is_covered:
            is_covered = _holds(glob, parts, is_tree)
    return is_covered


def _holds(glob: str, parts: list[str], is_tree: bool) -> bool:
    for choice in choices(glob):
        wanted = choice.removeprefix("./").strip("/").split("/")
        if len(wanted) == 1 and choice.startswith("*"):
            wanted.insert(0, "**")
        if _parts_fit(wanted, parts, is_tree):
            return True
    return False


def _parts_fit(wanted: list[str], parts: list[str], is_tree: bool) -> bool:
    reached = [0]  # How many of the path's parts the glob can have used so far.
    for name in wanted:
        if is_tree and len(parts) in reached:
            return name != "**" or bool(parts) or len(wanted) == 1
        if name == "**":
            # Any folder might hold a match, so only the path itself counts from here on.
            reached, is_tree = list(range(reached[0], len(parts) + 1)), False
        else:
            is_tree = is_tree and "*" not in name
            reached = [at + 1 for at in reached if at < len(parts) and _name_fits(name, parts[at])]
            if not reached:
                return False
    if "*" in wanted[-1] and wanted[-1].strip("*"):  # `*.py` names files, not folders.
        return len(parts) in reached
    return True


def _name_fits(wanted: str, name: str) -> bool:
    if fits(wanted, name):
        return True
    # The name may be the shell's own glob, as in `rm *.lock`. That leaves out hidden files.
    if wanted.startswith(".") and not name.startswith("."):
        return False
    return "*" in name and "*" not in wanted and fits(name, wanted)


def fits(glob: str, text: str) -> bool:
    """Whether the text fits a glob with `*`, `?` and `[a-z]`."""
    if "*" not in glob and "?" not in glob and "[" not in glob:
        return glob == text
    if glob.startswith("*") and "*" not in glob[1:] and "?" not in glob and "[" not in glob:
        return text.endswith(glob[1:])
    if glob == text:  # A name such as `[id].tsx`.
        return True
    in_glob = in_text = 0
    after_star, star_end = -1, 0  # On a mismatch, the last star takes one more character.
    while in_text < len(text):
        if glob.startswith("*", in_glob):
            in_glob += 1
            after_star, star_end = in_glob, in_text
        elif used := _takes(glob, in_glob, text[in_text]):
            in_glob, in_text = in_glob + used, in_text + 1
        elif after_star >= 0:
            star_end += 1
            in_glob, in_text = after_star, star_end
        else:
            return False
    return not glob[in_glob:].strip("*")


def _takes(glob: str, at: int, character: str) -> int:
    """How much of the glob the character uses up here, or 0."""
    end = glob.find("]", at + 2) if glob.startswith("[", at) else -1
    if end < 0:
        return int(glob[at : at + 1] in ("?", character))
    members = glob[at + 1 : end]
    ranges = [members[dash - 1 : dash + 2] for dash in range(1, len(members) - 1) if members[dash] == "-"]
    is_member = character in members or any(span[0] <= character <= span[2] for span in ranges)
    return end + 1 - at if is_member != members.startswith(("!", "^")) else 0


def choices(text: str) -> list[str]:
    """`a.js` and `a.ts` for `a.{js,ts}`."""
    if "{" not in text:
        return [text]
    start, *pieces = text.split("{")
    found = [start]
    for piece in pieces:
        inside, closed, after = piece.partition("}")
        ends = [end + after for end in inside.split(",")] if closed and "," in inside else ["{" + piece]
        found = [begun + end for begun in found for end in ends[:MOST_CHOICES]][:MOST_CHOICES]
    return found
