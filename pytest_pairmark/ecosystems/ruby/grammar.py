"""How to read Ruby."""

from ...syntax.grammar import Grammar

_QUERY = r"""
(comment) @comment
(string) @string
(heredoc_body (heredoc_end) @quote) @string
(regex) @regex

[(class name: (_) @name) (module name: (_) @name)] @class
(superclass (_) @base)
(method name: (_) @name parameters: (_)? @parameters) @function
(singleton_method name: (_) @name parameters: (_)? @parameters) @function
((method name: (_) @name @_n parameters: (_)? @parameters) @constructor (#eq? @_n "initialize"))
(keyword_parameter name: (_) @name @parameter)
(assignment left: (constant) @name @variable)

((method name: (_) @name @suite) @test (#match? @name "^test_"))
((call !receiver method: (_) @_called arguments: (_ . (string) @name @title) block: (_)) @test
  (#any-of? @_called "it" "test" "specify"))
((call method: (_) @suite block: (_)) (#any-of? @suite "describe" "it" "specify" "test"))

((call method: (_) @_called) @import (#any-of? @_called "require" "require_relative" "autoload"))
(method body: (body_statement (array) @results .))
(return (argument_list (array) @results))
[(hash_key_symbol) (simple_symbol)] @key
((call method: (_) @_called arguments: (_ . [(constant) @error (call receiver: (constant) @error)]))
  (#eq? @_called "raise"))
"""
GRAMMARS = (
    Grammar(
        "tree_sitter_ruby",
        (".rb",),
        _QUERY,
        sign_of_tests=r"\bdef test_|\b(describe|it) ",
        general_error="StandardError",
    ),
)
