"""PostToolUse of a shell: a failure behind a pipe, as in `make | tail`, which exits as `tail` does."""

from compile_wiki.hook.events import Call

# What these print was written by something else, so an error in it is not their failure.
_PRINTERS = (
    "cat", "bat", "zcat", "head", "tail", "less", "grep", "egrep", "zgrep", "rg", "ag", "sed", "awk", "jq",
    "yq", "sort", "cut", "nl", "tac", "strings", "diff", "find", "xargs", "curl", "wget", "ssh", "gh", "glab",
    "journalctl", "dmesg", "type", "Get-Content", "Select-String", "compile-wiki",
)  # fmt: skip
_PRINTING_VERBS = ("log", "logs", "show", "diff", "grep", "blame", "view", "cat", "describe")
_BYSTANDERS = ("echo", "printf", "ls", "cd")


def handle(call: Call) -> tuple[str, str]:
    command, knows_exit_code = call.payload.command(), call.payload.knows_exit_code
    if (knows_exit_code and "|" not in command) or not _may_hide_a_failure(command, knows_exit_code):
        return "", ""
    from compile_wiki.hook.events import command_failed  # Late, as is all that most commands do not need.
    from compile_wiki.hook.shared.signature import states_a_failure

    call.payload.error = call.payload.output()
    return command_failed.handle(call) if states_a_failure(call.payload.error) else ("", "")


def _may_hide_a_failure(command: str, knows_exit_code: bool) -> bool:
    """Whether a program's exit code is lost, as in a pipe, and nothing on the line prints stored text."""
    from compile_wiki.hook.shared.programs import pipelines

    is_lost = False
    for first, *rest in pipelines(command):
        if first[0] in _PRINTERS or any(word in _PRINTING_VERBS for word in first[1:4]):
            return False
        if (rest or not knows_exit_code) and first[0] not in _BYSTANDERS:
            is_lost = True
    return is_lost
