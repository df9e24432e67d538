"""How to read JavaScript and TypeScript."""

from dataclasses import replace

from ...syntax.grammar import Grammar

_QUERY = r"""
(comment) @comment
[(string) (template_string)] @string
(regex (regex_flags)? @quote) @regex

(class_declaration name: (_) @name) @class
(class name: (_) @name) @class
[(arrow_function) (function_expression)] @local
(function_declaration name: (_) @name parameters: (_) @parameters) @function
(generator_function_declaration name: (_) @name parameters: (_) @parameters) @function
(method_definition name: (_) @name parameters: (_) @parameters) @function
((method_definition name: (_) @name @_n parameters: (_) @parameters) @constructor (#eq? @_n "constructor"))
(export_statement (_ (variable_declarator name: (identifier) @name @variable
  value: (_ parameters: (_)? @parameters)?)))
(assignment_expression left: (member_expression property: (_) @name @variable)
  right: (_ parameters: (_) @parameters))
((assignment_expression left: (member_expression object: (_) @_of property: (_) @name @variable))
  (#match? @_of "\\bexports$"))

((call_expression function: (_) @_called arguments: (arguments . [(string) (template_string)] @name @title))
  @test
  (#match? @_called "^(\\w+\\.|require\\(\\S+\\)\\.)?(it|test|specify)(\\.\\w+)*$"))
((call_expression function: (_) @suite)
  (#match? @suite "^(Deno\\.|require\\(\\S+\\)\\.)?(it|test|specify|describe|suite)\\b"))
((pair key: (_) @_key value: [(string) (template_string)] @title)
  (#any-of? @_key "name" "title" "description"))

[(import_statement) @import (export_statement source: (_) @import)]
((call_expression function: (_) @_called) @import (#any-of? @_called "require" "import"))
(pair key: (property_identifier) @key)
(return_statement (array) @results)
((member_expression object: (_) @_of property: (_) @key) (#match? @_of "\\b_?(opts|options|config|this)$"))
(throw_statement (new_expression constructor: (identifier) @error))
((call_expression function: (_) @_called arguments: (_ (new_expression constructor: (identifier) @error)))
  (#match? @_called "\\breject$"))
"""
_TYPES = """
(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(type_alias_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
[(type_annotation) (type_parameters) (interface_declaration) (type_alias_declaration)] @annotation
(property_signature name: (property_identifier) @key)
[(function_declaration return_type: (_) @type) (method_definition return_type: (_) @type)]
"""
_JSX = '((jsx_text) @raw (#match? @raw "[A-Za-z]"))'
_JAVASCRIPT = Grammar(
    "tree_sitter_javascript",
    (".js", ".mjs", ".cjs", ".jsx"),
    _QUERY + _JSX,
    sign_of_tests=r"(?<![.\w])(it|test|specify|describe|suite)[.(]",
    package_file="index",
)
_TYPESCRIPT = replace(_JAVASCRIPT, module="tree_sitter_typescript", query=_QUERY + _TYPES)
GRAMMARS = (
    _JAVASCRIPT,
    replace(_TYPESCRIPT, suffixes=(".ts", ".mts", ".cts"), function="language_typescript"),
    replace(_TYPESCRIPT, suffixes=(".tsx",), function="language_tsx", query=_QUERY + _TYPES + _JSX),
)
