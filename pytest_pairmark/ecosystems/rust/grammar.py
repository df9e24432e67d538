"""How to read Rust."""

from ...syntax.grammar import Grammar

_QUERY = r"""
[(line_comment) (block_comment)] @comment
(string_literal) @string
(raw_string_literal) @raw

[(struct_item name: (_) @name) (enum_item name: (_) @name) (trait_item name: (_) @name)] @class
(impl_item type: [(type_identifier) @name (generic_type type: (_) @name)]) @scope
(function_item name: (_) @name parameters: (_) @parameters) @function
(function_signature_item name: (_) @name parameters: (_) @parameters) @function
[(const_item name: (_) @name) (static_item name: (_) @name) (type_item name: (_) @name)] @variable
[(field_declaration name: (_) @name) (enum_variant name: (_) @name)] @variable

((attribute_item) @_mark . [(attribute_item) (line_comment)]* . (function_item name: (_) @name) @test
  (#match? @_mark "^#\\[(\\w+::)*test\\b"))
([(attribute_item) (token_tree)] @suite (#match? @suite "^#?\\[(\\w+::)*test\\b"))
(source_file (attribute_item) @_mark . (mod_item body: (_)) @test_module (#eq? @_mark "#[cfg(test)]"))

[(use_declaration) (mod_item !body)] @import
[(function_item return_type: (_) @type) (field_declaration type: (_) @type)]
(function_item body: (block (tuple_expression) @results .))
(return_expression (tuple_expression) @results)
(field_initializer field: (_) @key)
"""
GRAMMARS = (
    Grammar("tree_sitter_rust", (".rs",), _QUERY, sign_of_tests=r"#\[(\w+::)*test\b", package_file="mod"),
)
