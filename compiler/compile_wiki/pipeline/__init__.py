"""The compile: from new transcripts to published pages."""
