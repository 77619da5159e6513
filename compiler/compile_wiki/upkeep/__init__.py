"""Keep a wiki good: find what has gone wrong with it, and mend that through checked operations."""
