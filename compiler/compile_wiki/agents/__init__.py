"""One package for each coding agent: its transcripts, its settings and its hook registrations."""
