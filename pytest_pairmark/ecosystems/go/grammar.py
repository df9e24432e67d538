"""How to read Go."""

from ...syntax.grammar import Grammar

_QUERY = r"""
(comment) @comment
(interpreted_string_literal) @string
(raw_string_literal) @raw

(type_spec name: (_) @name) @class
(func_literal) @local
(function_declaration name: (_) @name parameters: (_) @parameters) @function
(method_declaration receiver: (_ (_ type: [(type_identifier) @owner (_ . (type_identifier) @owner)
  (pointer_type (generic_type type: (_) @owner))])) name: (_) @name parameters: (_) @parameters) @function
(field_declaration (field_identifier) @name @variable)
(const_spec (identifier) @name @variable)
(var_spec (identifier) @name @variable)
((_ name: (_) @_name @private) (#match? @_name "^[a-z]"))

((function_declaration name: (_) @name) @test (#match? @name "^(Test|Example|Fuzz)"))
((function_declaration name: (_) @suite) (#match? @suite "^(Test(?!Main$)|Example|Fuzz)"))

(import_declaration) @import
(import_spec) @strict_import
[(function_declaration result: (_) @type) (method_declaration result: (_) @type)]
(field_declaration type: (_) @type)
((return_statement (expression_list) @results) (#not-match? @results "(nil|err|ok|true|false|\\))$"))
(keyed_element . (literal_element (identifier) @key))
"""
GRAMMARS = (
    Grammar("tree_sitter_go", (".go",), _QUERY, sign_of_tests=r"\bfunc (Test(?!Main\b)|Example|Fuzz)"),
)
