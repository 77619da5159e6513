"""What every other package builds on: learnings, projects, settings, errors and files."""
