"""`uninstall --purge`."""

import os
from contextlib import suppress
from pathlib import Path

from compile_wiki.core import config
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import remove_tree
from compile_wiki.core.project import Project
from compile_wiki.hook import spool, switches
from compile_wiki.index.chroma import Index
from compile_wiki.llm import spending
from compile_wiki.sources.commits.source import COMMITS
from compile_wiki.store import open_store
from compile_wiki.wiki import memory_index
from compile_wiki.wiki.history import OURS
from compile_wiki.wiki.readback import page_files


def purge(project: Project) -> None:
    """The agent's own memory files, and what was shared with the team, are not ours to remove."""
    home, wiki = project.home, project.wiki
    with project.lock("compile"), project.lock():
        # A store that cannot be opened must still go.
        with suppress(CompileWikiError), open_store(project, create=False) as store:
            Index(project, store).erase()
            for transcript in store.queue.stamps().keys() - {COMMITS}:
                switches.keep_out(str(home), Path(transcript).stem)
        for page in [*page_files(project).values(), *wiki.glob(".wiki_*.draft")]:
            page.unlink()
        index = wiki / memory_index.FILE
        if index.exists():
            memory_index.write_block(index, "")
            if not index.read_bytes().strip():
                index.unlink()
        if (wiki / ".git" / OURS).exists():
            remove_tree(wiki / ".git")
        project.release_wiki()
        for path in spool.waiting(str(home)):
            with suppress(OSError, ValueError):
                if spool.read(path)[1] == str(project.root):
                    os.unlink(path)
        spending.forget_project(home, project.root)
        for log in home.glob("logs/*.log"):
            lines = log.read_bytes().splitlines(True)
            log.write_bytes(b"".join(line for line in lines if os.fsencode(project.root) not in line))
        if (home / switches.CONFIG).exists():
            # A project that is off while all are on keeps that one line, or it would be on again.
            config.save(home, dict.fromkeys(config.FIELDS.keys() - {"enabled"}), project.root)
        remove_tree(project.folder)
