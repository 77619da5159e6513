"""Two people word one lesson differently. The judge tells which of the team's entries only repeat another.

Verdicts are kept by hashes of the words, so one lapses when either entry is reworded.
"""

from compile_wiki.index.chroma import Index
from compile_wiki.learning import Learning, fingerprint
from compile_wiki.llm.request import Model
from compile_wiki.project import Project
from compile_wiki.reconcile import neighbours, rules
from compile_wiki.reconcile.judge import Pair, judge
from compile_wiki.store import Store, open_store
from compile_wiki.templates import Template


def key(learning: Learning) -> str:
    return fingerprint(rules.gist(learning.text()))


def known(store: Store) -> dict[str, str]:
    """By key, each team entry that is not needed beside another lesson, and that lesson."""
    return dict(store.db.recall("team_twins", {}))


def find(project: Project, store: Store, model: Model) -> bool:
    """Compare what is new on either side since the last time. Return whether any twin was found."""
    view = project.team()
    if not view.store_path.exists():
        return False
    with open_store(view) as team:
        revisions = [store.learnings.revision(), team.learnings.revision()]
        # The first time, all of the team's entries are new, which covers every pair.
        own_since, team_since = team.db.recall("compared", [revisions[0], 0])
        own, shared = _new_in(store, own_since), _new_in(team, team_since)
        pairs = _suspects(shared, store, Index(project, store)) + _suspects(
            own + shared, team, Index(view, team)
        )
        shared_ids = {entry.id for entry in team.learnings.all("active")}
        pairs = [pair for pair in _once(pairs) if shared_ids & {pair.new.id, pair.neighbour.learning.id}]
        judge(pairs, model, Template.of(project, "judge"))
        is_found = _keep(store, pairs, shared_ids)
        team.db.keep("compared", revisions)
    return is_found


def _new_in(store: Store, revision: int) -> list[Learning]:
    return [learning for learning in store.learnings.changed_since(revision) if learning.status == "active"]


def _suspects(new: list[Learning], store: Store, index: Index) -> list[Pair]:
    """Only close look-alikes are worth a call: a miss costs no more than a line said twice."""
    return [
        Pair(learning, neighbour)
        for learning, close in zip(new, neighbours.find(new, store, index), strict=True)
        for neighbour in close
        if neighbour.learning.status == "active" and rules.judge(learning, neighbour) == "unsure"
    ]


def _once(pairs: list[Pair]) -> list[Pair]:
    return list({frozenset((pair.new.id, pair.neighbour.learning.id)): pair for pair in pairs}.values())


def _keep(store: Store, pairs: list[Pair], shared_ids: set[str]) -> bool:
    twins = known(store)
    before = len(twins)
    for pair in pairs:
        new, old = pair.new, pair.neighbour.learning
        needless = {"same": [(new, old), (old, new)], "refines": [(old, new)]}.get(pair.relation, [])
        for hidden, kept in needless:
            # Hiding one only for another that is not hidden keeps every lesson in sight.
            if hidden.id in shared_ids and key(hidden) not in twins and key(kept) not in twins:
                twins[key(hidden)] = key(kept)
    store.db.keep("team_twins", twins)
    return len(twins) > before
