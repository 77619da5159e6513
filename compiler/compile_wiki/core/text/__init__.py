"""Working with text: redaction, sentences, similarity, Markdown and dates."""
