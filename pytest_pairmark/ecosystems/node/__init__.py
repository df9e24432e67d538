"""JavaScript and TypeScript, with npm, pnpm, Yarn and Bun."""

from ..interface import Ecosystem


class Node(Ecosystem):
    name = "node"
    suffixes = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
