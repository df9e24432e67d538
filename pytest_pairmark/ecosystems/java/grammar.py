"""How to read Java."""

from ...syntax.grammar import Grammar

_QUERY = r"""
[(line_comment) (block_comment)] @comment
(string_literal) @string

[(class_declaration name: (_) @name) (interface_declaration name: (_) @name)] @class
(enum_declaration name: (_) @name) @class
(record_declaration name: (_) @name parameters: (_) @parameters) @class
(method_declaration name: (_) @name parameters: (_) @parameters) @function
(constructor_declaration parameters: (_) @parameters) @constructor
(field_declaration declarator: (_ name: (_) @name @variable))
(enum_constant name: (_) @name @variable)
(method_declaration type: (_) @type)
(superclass (type_identifier) @base)

((method_declaration (modifiers (_ name: (_) @_mark)) name: (_) @name @suite) @test (#match? @_mark "Test$"))

(import_declaration) @import
(throw_statement (object_creation_expression type: (type_identifier) @error))
"""
GRAMMARS = (Grammar("tree_sitter_java", (".java",), _QUERY, general_error="RuntimeException"),)
