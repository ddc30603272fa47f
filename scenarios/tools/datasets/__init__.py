"""Rendered recordings, whole or in shards."""
