"""Reading source code with tree-sitter. Each ecosystem describes its language as a `Grammar`."""
