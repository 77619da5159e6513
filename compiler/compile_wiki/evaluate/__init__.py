"""Score prompts and models on labelled transcripts and pairs."""
