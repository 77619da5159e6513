"""Files to digests: find transcripts, read them, redact them and keep what matters."""
