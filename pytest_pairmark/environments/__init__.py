"""Where a tree's dependencies come from. `workspace.dependencies.Environment` says what a source offers."""
