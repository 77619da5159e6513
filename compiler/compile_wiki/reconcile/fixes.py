"""Hold a fix for review unless it is harmless, whichever provider, import or release it came from."""

from dataclasses import replace

from compile_wiki.core.learning import Candidate, Evidence, Learning
from compile_wiki.core.text.similarity import stems
from compile_wiki.hook.harmless.prose import doubt_about_advice, doubt_about_fix, failed_command
from compile_wiki.reconcile import policy
from compile_wiki.store import Store


def hold_if_doubtful(store: Store, learning: Learning, evidence: list[Evidence]) -> None:
    """Make it wait for review if there is a reason. It is not saved."""
    is_ours_to_judge = policy.is_untouched(learning) and learning.origin != "team"
    if learning.status == "active" and is_ours_to_judge and (reason := doubt(store, learning, evidence)):
        learning.status, learning.note = "proposed", reason


def check_new(store: Store, candidate: Candidate) -> None:
    """Hold it if it is doubtful. If there is no room for it to wait, try to keep it without its fix."""
    learning = candidate.learning
    bare = replace(learning, fix="")
    hold_if_doubtful(store, learning, [candidate.evidence])
    # A model's statement gives the cause, which is worth knowing alone. The rules' only repeats the error.
    if learning.fix and learning.model != "offline" and bare.status == "active":
        hold_if_doubtful(store, bare, [candidate.evidence])
        if bare.status == "active" and policy.is_crowded_out(learning, store.learnings.count("proposed")):
            candidate.learning = bare


def hold_doubtful(store: Store) -> None:
    """Check each learning that changed since the last time, and those whose fix has come into doubt."""
    learnings = store.learnings
    with learnings.change("check"):
        due = learnings.changed_since(store.state.fixes_checked)
        due += [learning for line in store.state.doubted_fixes for learning in learnings.seen_on(line)]
        for learning in due:
            if learning.status == "active" and (learning.fix or learning.trust != "user"):
                hold_if_doubtful(store, learning, learnings.evidence(learning.id))
                learnings.save(learning)
        store.state.fixes_checked = learnings.revision()


def doubt(store: Store, learning: Learning, evidence: list[Evidence]) -> str:
    """Why its fix or its advice may do harm, or "" if there is no reason to think so."""
    if learning.trust == "user":
        said = " ".join(seen.quote for seen in evidence if seen.role == "user")
        if not learning.fix or not said or _is_said(learning.fix, said):
            return ""
    doubted = store.state.doubted_fixes
    command, error = failed_command(learning.statement), learning.statement
    for seen in evidence:
        if seen.line in doubted:
            return doubted[seen.line]
        if past := store.failures.fixed_on(seen.line):
            command, error = past.command, f"{past.error} {learning.statement}"
            if reason := doubt_about_fix(past.fix, command, error):
                return reason
    reason = doubt_about_fix(learning.fix, command, error)
    is_our_wording = learning.model == "offline" and learning.trust == "observed"
    if learning.trust != "user" and not is_our_wording:
        for text in (learning.statement, learning.why):
            reason = reason or doubt_about_advice(text, command, error)
    return reason


def _is_said(fix: str, said: str) -> bool:
    """Whether the user's words hold the fix's code or, if it has none, most of its words."""
    if code := fix.split("`")[1::2]:
        return all(part in said for part in code)
    own = set(stems(fix))
    return len(own & set(stems(said))) * 2 > len(own)
