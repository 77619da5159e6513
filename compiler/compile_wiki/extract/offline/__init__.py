"""Find learnings by rules, with no model."""
