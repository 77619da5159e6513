"""A program's arguments as it understands them, so that `rm -fr` and `rm --recursive -f` are the same."""

# Options that take a value, which is then neither a flag nor a subcommand. Others are guessed at.
_TAKE_VALUES = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "git commit": "-m -F -C -c -t --message --file --author --date --trailer --fixup --squash",
    "git push": "-o --push-option --repo --receive-pack", "git tag": "-m -F --message",
    "git merge": "-m -F -s -X", "git stash": "-m --message", "git clean": "-e --exclude",
    "git checkout": "-b -B", "git switch": "-c -C", "git restore": "-s --source",
    "git log": "-S -G -n --grep --author", "git grep": "-e", "git rebase": "-x -s -X --exec --onto",
    "gh": "-R -t -b --repo --title --body", "grep": "-e -f -m -A -B -C", "rg": "-e -f -g -t -m -A -B -C",
    "npm": "-C -w --prefix --workspace", "pnpm": "-C -F --dir --filter", "yarn": "--cwd",
    "make": "-C -f", "go": "-C -run", "kubectl": "-n --namespace --context", "pytest": "-k -m -p -o -c -W",
    "python": "-c -m -W -X", "sed": "-e -f --expression --file", "perl": "-e -E -M -I",
    "cp": "-t -S --target-directory", "mv": "-t -S --target-directory", "ln": "-t --target-directory",
    "install": "-t -m -o -g --target-directory", "rsync": "-e --exclude --include",
    "touch": "-r -d -t", "truncate": "-s -r --size", "sort": "-o -k -t --output",
    "curl": "-o -X -H -d -u --output --request --header --data", "wget": "-O --output-document",
}  # fmt: skip
# Other names of a flag or a subcommand. After the colon is what each stands for.
_OTHER_NAMES = {
    "git push": "-f:--force -d:--delete -n:--dry-run -u:--set-upstream",
    "git commit": "-n:--no-verify -a:--all -m:--message -s:--signoff",
    "git add": "-A:--all -f:--force -u:--update -p:--patch", "git rebase": "-i:--interactive",
    "git branch": "-d:--delete -f:--force -D:--delete,--force", "git tag": "-d:--delete -f:--force",
    "git clean": "-f:--force -n:--dry-run", "git checkout": "-f:--force", "git switch": "-f:--force",
    "git worktree": "-f:--force", "git rm": "-f:--force", "git pull": "-r:--rebase",
    "git restore": "-S:--staged -W:--worktree", "git stash": "-u:--include-untracked",
    "rm": "-r:--recursive -R:--recursive -f:--force", "sed": "-i:--in-place -e:--expression",
    "cp": "-r:--recursive -R:--recursive -f:--force -t:--target-directory",
    "mv": "-f:--force -t:--target-directory", "chmod": "-R:--recursive", "chown": "-R:--recursive",
    "grep": "-r:--recursive -R:--recursive", "curl": "-k:--insecure -X:--request -o:--output",
    "npm": "i:install add:install un:uninstall rm:uninstall t:test run-script:run -g:--global -D:--save-dev"
    " -f:--force",
    "pnpm": "i:install t:test -g:--global -D:--save-dev", "bun": "i:install", "pytest": "-x:--exitfirst",
    "pip": "-U:--upgrade -e:--editable -r:--requirement", "kubectl": "-n:--namespace -A:--all-namespaces",
    "docker rm": "-f:--force", "docker system": "-a:--all -f:--force", "docker compose": "-v:--volumes",
}  # fmt: skip
_ONE_DASH = ("find", "go", "gofmt", "java", "terraform", "tofu", "gcc", "clang", "xcodebuild", "ffmpeg")


def family(program: str) -> str:
    """`pip` for `pip3.12`, and `npm` for `npm@10`."""
    name = program.partition("@")[0]
    plain = name.rstrip("0123456789.")
    return plain if plain in ("python", "pip") else name


class Arguments:
    """`flags` has each flag by its main name, and again as `name=value` if it may have a value."""

    def __init__(self, program: str, words: list[str]) -> None:
        self.program = family(program)
        self.flags: set[str] = set()
        self.values: list[tuple[str, str]] = []  # Those of the options that are known to take one.
        self.operands: list[str] = []
        self.follows: dict[int, str] = {}  # The flag before an operand, which may be that flag's value.
        self._take_values: list[str] = []
        self._names: dict[str, str] = {}
        self._use_tables_of(self.program)
        rest, flag = words[::-1], ""
        while rest:
            word = rest.pop()
            if word == "--":
                self.operands += rest[::-1]
                break
            if word.startswith("-") and word != "-":
                flag = self._add_flags(word, rest)
            else:
                self._add_operand(word, flag)
                flag = ""

    def spelled(self, flag: str) -> set[str]:
        """The main names of a flag, or of several in one word."""
        return Arguments(self.program, [*self.operands[:1], flag]).flags

    def value(self, *flags: str) -> str:
        return next((value for flag, value in self.values if flag in flags), "")

    def _use_tables_of(self, name: str) -> None:
        if name in _TAKE_VALUES or self.program == "git":  # Git's own options end at its subcommand.
            self._take_values = _TAKE_VALUES.get(name, "").split()
        if name in _OTHER_NAMES:
            self._names = dict(pair.split(":") for pair in _OTHER_NAMES[name].split())

    def _add_operand(self, word: str, flag: str) -> None:
        if flag:
            self.flags.add(f"{flag}={word}")
            self.follows[len(self.operands)] = flag
        if len(self.operands) <= len(self.follows):  # It may be the subcommand.
            word = self._names.get(word, word)
        if not self.operands:
            self._use_tables_of(f"{self.program} {word}")
        elif self.program == "git" and self.operands[0] == "push":
            # `+main` forces, `:main` deletes, and `HEAD:refs/heads/main` pushes to `main`.
            if word.startswith(("+", ":")):
                self.flags.add("--force" if word[0] == "+" else "--delete")
            word = word.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        self.operands.append(word)

    def _add_flags(self, word: str, rest: list[str]) -> str:
        """Add the flags of one word. Give the last, if the next word could be its value."""
        if word.startswith("--") or self.program in _ONE_DASH:
            flag, equals, value = word.partition("=")
            if self.program in _ONE_DASH:
                flag = "-" + flag.lstrip("-")
            return self._add_flag(flag, value if equals else None, rest)
        last = ""
        for at, letter in enumerate(word[1:16], 2):
            flag, after = f"-{letter}", word[at:]
            has_suffix = flag == "-i" and self.program in ("sed", "perl") and after
            if flag in self._take_values or has_suffix or (after and not after[0].isalnum()):
                return self._add_flag(flag, after.removeprefix("=") or None, rest)
            last = self._add_flag(flag, None, rest)
        return last

    def _add_flag(self, flag: str, value: str | None, rest: list[str]) -> str:
        if value is None and flag in self._take_values and rest:
            value = rest.pop()
        names = self._names.get(flag, flag).split(",")
        if value != "false" or flag in self._take_values:
            self.flags.update(names)
        if flag.startswith("--no-"):
            self.flags.discard("--" + flag.removeprefix("--no-"))
        if value is None:
            return names[0]
        self.flags.add(f"{names[0]}={value}")
        self.values.append((names[0], value))
        return ""
