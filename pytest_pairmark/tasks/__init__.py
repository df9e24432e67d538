"""Task files: from YAML as people type it to a `Task`."""
