"""Running cases: workers, the journal, sources of captures and a user's pipeline."""
