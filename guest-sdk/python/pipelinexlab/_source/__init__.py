"""The stored form of a Function's source. Saved versions must open for ever: only ever add to it.

    {"schemaVersion": 1, "language": "python", "imports": [MODULE], "code": CODE}
    CODE       = {"definitions": [DEFINITION], "script": [TEXT], "positional": N, "classes": {PLACE: TEXT}}
    DEFINITION = {"text": TEXT, "free"?: [NAME], "class"?: NAME, "future"?: ["annotations"]}

A definition is the text of one `def` or `lambda`, without decorators or the indentation around it. Only its
body is ever run. `free` lists the variables that it closes over, and `class` is the class that it stands
in, for private names and `super()`.

The script is Python that rebuilds, at their captured values, the objects that the Function can reach: the
user's modules with only the names that are used, functions, classes and constants. It repeats none of the
user's own top-level code. It may use the builtins, the names in `builders.VOCABULARY`, and `code`, the
compiled definitions. Its own variables are `v0`, `v1` and so on, and it leaves two more:

    entry      the callable, which takes its first `positional` inputs by position and the rest by symbol
    defaults   by port key, the defaults of those first inputs; only if they have any

`classes` has the script's expression for each class of the interface: at `record/KEY` a record's class, at
`input/PORT`, `result/PORT` and `field/KEY/FIELD` the Enum class there, and at `results` the px.Results class.

Origins are kept beside the source, outside its digest, and only serve tracebacks. They are a list with a
`[FILE, LINE]` for each definition.
"""
