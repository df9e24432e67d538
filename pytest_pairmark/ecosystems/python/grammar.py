"""How to read Python."""

from ...syntax.grammar import Grammar

_QUERY = r"""
(comment) @comment
(expression_statement . (string) @comment .)
(string (string_start) @quote (string_end) @quote) @string
((string (string_start) @_start) @raw (#match? @_start "[rR]"))
((string (string_start) @_start) @regex (#match? @_start "^r.$"))

(class_definition name: (_) @name) @class
(class_definition superclasses: (_ [(identifier) @base (attribute) @base (subscript value: (_) @base)]))
(function_definition name: (_) @name parameters: (_) @parameters) @function
((function_definition name: (_) @name @_n parameters: (_) @parameters) @constructor (#eq? @_n "__init__"))
((decorated_definition (decorator) @_d (function_definition parameters: (_) @omitted))
  (#match? @_d "property"))
(parameters (_ type: (_) @omitted))
((parameters . (_) @omitted) (#match? @omitted "^(self|cls)\\b"))
((parameters [(identifier) @name @parameter (_ . (identifier) @name @parameter)])
  (#not-match? @name "^(self|cls)$"))
(assignment left: [(identifier) @name @variable (pattern_list (identifier) @name @variable)])
((assignment left: [(attribute object: (_) @_of attribute: (_) @name @attribute)
  (pattern_list (attribute object: (_) @_of attribute: (_) @name @attribute))]) (#eq? @_of "self"))
(function_definition "->" @annotation return_type: (_) @type)
(type) @annotation
[(typed_parameter ":" @annotation) (typed_default_parameter ":" @annotation) (assignment ":" @annotation)]
((decorated_definition (decorator) @_d) @annotation (#match? @_d "[@.]overload$"))
((if_statement condition: (_) @_if !alternative) @annotation (#match? @_if "^(\\w+\\.)?TYPE_CHECKING$"))
(class_definition body: (block (expression_statement (assignment type: (_)) @field)))
(return_statement [(expression_list) (tuple) (list)] @results)
(import_from_statement (relative_import)
  name: [(dotted_name) @name @reexport (aliased_import alias: (_) @name @reexport)])

((function_definition name: (_) @name @suite) @test (#match? @name "^test"))
((class_definition name: (_) @_name) @suite (#match? @_name "^Test"))
((class_definition superclasses: (_) @_bases) @suite (#match? @_bases "TestCase"))
(function_definition body: (block . (expression_statement (string) @summary)))
(module [(_) @statement (class_definition body: (block (_) @statement))
  (decorated_definition (class_definition body: (block (_) @statement)))])

[(import_statement) (import_from_statement) (future_import_statement)] @import
((raise_statement . [(identifier) @error (call function: (identifier) @error)]) (#match? @error "^[A-Z]"))
((argument_list [(identifier) @error (keyword_argument value: (identifier) @error)
  (call function: (identifier) @error)]) (#match? @error "^[A-Z]\\w*Warning$"))
"""
GRAMMARS = (
    Grammar(
        "tree_sitter_python",
        (".py", ".pyi"),
        _QUERY,
        sign_of_tests=r"\bdef test|\bclass Test|TestCase",
        package_file="__init__",
        general_error="Exception",
    ),
)
