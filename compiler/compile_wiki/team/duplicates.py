"""Two people word one lesson differently. The judge tells which of the team's entries only repeat another.

Verdicts are kept by hashes of the words, so a pair is judged once, and again if either is reworded.
"""

from collections import defaultdict

from compile_wiki.core.learning import Learning, fingerprint
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.delivery.context import is_minor
from compile_wiki.index.chroma import Index
from compile_wiki.llm.request import Model
from compile_wiki.reconcile import neighbours, rules
from compile_wiki.reconcile.judge import PAIRS_PER_CALL, judge
from compile_wiki.reconcile.neighbours import Pair
from compile_wiki.store import Store, open_store
from compile_wiki.team.entry import is_rule

MOST_LONGER = 1.5  # A judge also says "same" of a lesson that is only a part of a longer one.


def leave_out_repeats(entries: list[Learning], own: list[Learning], store: Store) -> list[Learning]:
    """The team's entries, best first, less those that another lesson says as well."""
    if not (verdicts := store.state.team_verdicts):
        return entries
    said_by = defaultdict(list)
    for new, old, relation in verdicts:
        if relation in ("same", "refines"):
            said_by[old].append((new, relation))
        if relation == "same":
            said_by[new].append((old, relation))
    turned_down = {_key(one) for one in own if one.status != "active"} | set(store.erased.hashes())
    in_use = {_key(one): one for one in [*entries, *own] if one.status == "active"}
    for entry in reversed(entries):
        repeats = said_by[_key(entry)]
        is_covered = any(key in in_use and _covers(in_use[key], entry) for key, _ in repeats)
        is_refused = any(key in turned_down and key not in in_use for key, how in repeats if how == "same")
        if is_covered or is_refused:
            del in_use[_key(entry)]
    return [entry for entry in entries if _key(entry) in in_use]


def _covers(duplicate: Learning, entry: Learning) -> bool:
    """Whether the entry can be left out: its duplicate says as much, and reaches the same sessions."""
    if (is_minor(duplicate) and not is_minor(entry)) or (is_rule(entry) and not is_rule(duplicate)):
        return False
    says_less = len(entry.text()) > len(duplicate.text()) * MOST_LONGER
    return not (duplicate.stale or says_less) and set(entry.all_files()) <= set(duplicate.all_files())


def judge_new(project: Project, store: Store, model: Model) -> bool:
    """Judge a call's worth of what is new on either side. Return whether there is a new verdict."""
    view = project.team()
    if not view.store_path.exists():
        return False
    verdicts = store.state.team_verdicts
    with open_store(view) as team:
        revisions = [store.learnings.revision(), team.learnings.revision()]
        # The first time, all of the team's entries are new, which covers every pair.
        own_since, team_since = team.state.compared or [revisions[0], 0]
        own, shared = _new_in(store, own_since), _new_in(team, team_since)
        similar = _similar_pairs(shared, project, store) | _similar_pairs(own + shared, view, team)
        for new, old, _ in verdicts:
            similar.pop(frozenset((new, old)), None)
        pairs = list(similar.values())[:PAIRS_PER_CALL]
        judge(pairs, model, Template.of(project, "judge"))
        found = [[_key(p.new), _key(p.old), p.relation] for p in pairs if p.relation != "unsure"]
        store.state.team_verdicts = verdicts + found
        if len(found) == len(similar):
            team.state.compared = revisions
    return bool(found)


def _new_in(store: Store, revision: int) -> list[Learning]:
    return [learning for learning in store.learnings.changed_since(revision) if learning.status == "active"]


def _similar_pairs(new: list[Learning], owner: Project, store: Store) -> dict[frozenset[str], Pair]:
    """Only close look-alikes are worth a call: a miss costs no more than a line said twice."""
    return {
        frozenset((_key(pair.new), _key(pair.old))): pair
        for pair in neighbours.find(new, store, Index(owner, store))
        if pair.relation == "unsure" and pair.old.status == "active"
        if "team" in (pair.new.origin, pair.old.origin)
    }


def _key(learning: Learning) -> str:
    return fingerprint(rules.gist(learning.text()))
