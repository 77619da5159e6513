"""The events that hooks answer."""
