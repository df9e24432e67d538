"""The back end for Linux: each process gets namespaces and mounts of its own, made by bubblewrap."""
