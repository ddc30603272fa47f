"""A pipeline in any language: a process that answers a line of JSON with another."""
