"""Edits within one expression. Each rule yields a cost and the text that takes its place."""

import ast
import itertools
from collections.abc import Iterator, Sequence

from rlgrade.explain.small_edits.scope import SCALARS, Scope, is_array, is_numeric

Rewrites = Iterator[tuple[float, str]]

OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"},
    **{ast.Mod: "%", ast.Pow: "**", ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"},
    ast.BitXor: "^",
}
# What each operator is mistaken for, the likeliest first.
CONFUSED = {
    **{"+": "- *", "-": "+ /", "*": "/ + ** @", "/": "* // -", "//": "/ %", "%": "//"},
    **{"**": "*", "@": "*", "&": "|", "|": "&", "^": "** |"},
    **{"<": "<= >", "<=": "< >=", ">": ">= <", ">=": "> <=", "==": "!= >= <= > <", "!=": "== <"},
    **{"is": "=="},
}
SIBLINGS = [
    *("max min sum mean", "max argmax", "argmax argmin", "amax amin", "maximum minimum"),
    *("any all", "std var", "zeros ones", "zeros_like ones_like", "empty zeros", "sum cumsum"),
    *("empty_like zeros_like", "floor ceil round", "int round float", "log log2 log10 log1p"),
    *("exp log", "sqrt square abs", "sin cos", "tanh sin", "sort argsort", "asarray array"),
    *("append extend", "pop popleft", "append appendleft", "concatenate stack", "hstack vstack"),
    *("random standard_normal", "uniform normal exponential", "rand randn", "allclose array_equal"),
    *("logical_and logical_or", "tile repeat", "terminated truncated", "sample choices rsample"),
]
KEYWORDS = {
    "max min sum mean std var argmax argmin cumsum any all amax concatenate stack": (
        "axis=0",
        "axis=1",
        "axis=-1",
        "keepdims=True",
        "axis=1, keepdims=True",
    ),
    "zeros ones full empty array asarray zeros_like ones_like full_like empty_like": (
        "dtype=float",
        "dtype=int",
        "dtype=bool",
    ),
    "sorted sort": ("reverse=True",),
    "choice": ("replace=False",),
}
# What may have been left out around a value, with its cost. `{}` stands for the value.
OF_FLOATS: dict[str, float] = {
    **{"abs({})": 2.5, "-{}": 3, "{} ** 2": 3.5, "np.sqrt({})": 3.5, "1 - {}": 3.5, "{} / 2": 4},
    **{"2 * {}": 4, "np.maximum({}, 0)": 4, "np.log({})": 4.5, "np.exp({})": 4.5},
}
OF_ARRAYS: dict[str, float] = {"{}[::-1]": 4, "{}.max()": 4.5, "{}.sum()": 4.5, "{}.mean()": 4.5}
OF_VECTORS: dict[str, float] = {"{}[:, None]": 4, "{0} - {0}.max()": 4, "{0} / {0}.sum()": 4.5}
OF_MATRICES: dict[str, float] = {
    **{"{}.T": 4, "{}.ravel()": 4.5},
    **{"{0} - {0}.max(axis=-1, keepdims=True)": 4, "{}.sum(axis=-1)": 4.5},
}
OF_KINDS: dict[str, dict[str, float]] = {
    "int": {"{} + 1": 2.5, "{} - 1": 2.5, "-{}": 3.5, "np.log({})": 4.5, "max({}, 1)": 4.5},
    "float": {"int({})": 4.5, "{} + 1e-08": 4},
    "bool": {"not {}": 3},
    "list": {"list({})": 3, "{}[::-1]": 3, "np.array({})": 3.5},
    "tuple": {"np.array({})": 4, "{}[0]": 3.5},
    "range": {"reversed({})": 3},
    "dict": {"dict({})": 4},
}


def rewrites(node: ast.expr, scope: Scope) -> Rewrites:
    match node:
        case ast.Constant(value=bool(value)):
            yield 2, str(not value)
            yield from ((2.5, flag) for flag in scope.flags(node))
        case ast.Constant(value=int(value) | float(value)):
            yield from _of_number(node, value, scope)
        case ast.Name(id="_", ctx=ast.Store()):
            yield from ((2.5, name) for name in scope.function.variables)
        case ast.Name():
            if node.id in scope.values or is_numeric(scope.kind(node)):
                yield from ((2.5, value) for value in scope.like(node))
        case ast.Attribute():
            yield from _of_attribute(node, scope)
        case ast.BinOp():
            yield from _of_arithmetic(node, scope)
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            yield from _other_operators(scope.operand(left), op, scope.operand(right))
        case ast.BoolOp(op=op, values=values):
            word, other = (" and ", " or ") if isinstance(op, ast.And) else (" or ", " and ")
            parts = [scope.operand(value) for value in values]
            yield 1.5, other.join(parts)
            yield from ((1.5, word.join(rest)) for rest in _less_one(parts))
        case ast.UnaryOp(operand=operand):
            yield 2, scope.text(operand)
        case ast.IfExp(test=test, body=body, orelse=orelse):
            yield 2.5, f"{scope.operand(orelse)} if {scope.operand(test)} else {scope.text(body)}"
            yield from ((2.5, scope.text(branch)) for branch in (body, orelse))
        case ast.Call():
            yield from _of_call(node, scope)
        case ast.Subscript(value=value):
            yield 3.5, scope.text(value)
        case ast.Slice():
            yield from _of_slice(node, scope)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            form = "[{}]" if isinstance(node, ast.List) else "{}"
            for order in _swaps([scope.text(item) for item in items]):
                yield 3, form.format(", ".join(order))
    if not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        if not isinstance(node, ast.Constant):
            yield from _additions(node, scope)
        yield from _other_values(node, scope)


def _other_values(node: ast.expr, scope: Scope) -> Rewrites:
    """The whole of it stands where another value was meant."""
    if isinstance(node, ast.Constant):
        yield from ((3, text) for text in scope.unseen)
    elif isinstance(node, ast.Call | ast.BinOp | ast.Subscript) and is_numeric(scope.kind(node)):
        yield from ((4.5, value) for value in scope.like(node) if scope.kind(value))
        yield from ((4.5, item) for item in scope.items_like(node))


def _of_number(node: ast.expr, value: float, scope: Scope) -> Rewrites:
    whole = isinstance(value, int)
    yield from ((2, repr(value + step)) for step in (1, -1) if value == round(value, 0))
    yield from ((3, repr(other)) for other in (0, 1, -value, value * 2, value / 2))
    if value == 0 or abs(value) >= 100:
        yield from ((2.5, bound) for bound in ("-np.inf", "np.inf"))
    if value == 1:
        yield 3, "np.inf"
    if whole:
        yield (2, "10 ** 6") if value >= 10 else (3.5, repr(float(value)))
    elif 0 < abs(value) < 0.1:
        yield 3, repr(value * 1e-6)
    # A number other than these is often a parameter or a size, written out.
    cost = 3.5 if value in (0, 1) else 2
    yield from ((cost, other) for other in scope.at(node, *(["int"] if whole else SCALARS)))
    if whole and value > 1:
        sized = [each for each in scope.at(node) if is_array(scope.kind(each))]
        yield from ((3.5, f"{each}.shape[{axis}]") for each in sized for axis in (0, -1))
    if value == 0:
        yield from ((4, other) for other in scope.at(node, "float") if whole)


def _of_attribute(node: ast.Attribute, scope: Scope) -> Rewrites:
    owner = scope.operand(node.value)
    for family in map(str.split, SIBLINGS):
        if node.attr in family:
            yield from ((2, f"{owner}.{other}") for other in family)
    if scope.kind(node):
        yield from ((2.5, value) for value in scope.like(node))
        yield from ((3.5, f"{owner}.{word}") for word in scope.words)
    if node.attr == "T":
        yield 2.5, owner


def _other_operators(left: str, op: ast.AST, right: str) -> Rewrites:
    symbol = OPERATORS.get(type(op), "")
    for rank, other in enumerate(CONFUSED.get(symbol, "").split()):
        yield 1.5 + rank / 2, f"{left} {other} {right}"
    if symbol in ("in", "not in"):
        yield 2, f"not {left} {symbol} {right}"


def _of_arithmetic(node: ast.BinOp, scope: Scope) -> Rewrites:
    left, right = scope.operand(node.left), scope.operand(node.right)
    symbol = OPERATORS.get(type(node.op), "")
    yield from _other_operators(left, node.op, right)
    yield from ((2, side) for side in (left, right))
    if symbol not in "+*&|":
        yield 2, f"{right} {symbol} {left}"
    if symbol in "+-":
        yield from ((4, f"np.{bound}({left}, {right})") for bound in ("maximum", "minimum"))
    # Brackets in the other place.
    if isinstance(inner := node.left, ast.BinOp):
        a, b = scope.operand(inner.left), scope.operand(inner.right)
        yield 2, f"{a} {OPERATORS.get(type(inner.op))} ({b} {symbol} {right})"
        yield 3, f"({a} {symbol} {right}) {OPERATORS.get(type(inner.op))} {b}"
    if isinstance(inner := node.right, ast.BinOp):
        a, b = scope.operand(inner.left), scope.operand(inner.right)
        yield 2, f"({left} {symbol} {a}) {OPERATORS.get(type(inner.op))} {b}"
    # An operation on the wrong side of a call's brackets.
    call = node.left.right if isinstance(node.left, ast.BinOp) else node.left
    if isinstance(call, ast.Call) and len(call.args) == 1 and not call.keywords:
        inside = f"{scope.text(call.func)}({scope.operand(call.args[0])} {symbol} {right})"
        yield 3, left.replace(scope.text(call), inside)


def _of_call(node: ast.Call, scope: Scope) -> Rewrites:
    callee = scope.operand(node.func)
    name = callee.rpartition(".")[2]
    positional = [scope.text(argument) for argument in node.args]
    keywords = [ast.unparse(keyword) for keyword in node.keywords]

    def call(*arguments: str) -> str:
        return f"{callee}({', '.join(arguments)})"

    yield from ((2.5, argument) for argument in positional[:2])
    if isinstance(node.func, ast.Attribute):
        if scope.kind(node.func.value):
            yield 2.5, scope.text(node.func.value)
    else:
        for family in map(str.split, SIBLINGS):
            for other in family if name in family else ():
                yield 2.5, f"np.{other}({', '.join(positional + keywords)})"
                yield 2, f"{other}({', '.join(positional + keywords)})"
    yield from ((2, call(*positional, *rest)) for rest in _less_one(keywords))
    yield from ((3, call(*rest, *keywords)) for rest in _less_one(positional))
    yield from ((2.5, call(*order, *keywords)) for order in _swaps(positional))
    for names, options in KEYWORDS.items():
        if name in names.split():
            yield from ((2.5, call(*positional, *keywords, option)) for option in options)
    draws = isinstance(node.func, ast.Attribute) and scope.kind(node.func.value) == "Generator"
    if draws:
        yield from ((3, call(*positional, *keywords, f"size={n}")) for n in scope.at(node, "int"))
    # Only a call of the student's own, a draw or a method of theirs can lack an argument.
    for value in scope.at(node) if draws or not callee.startswith(("np.", "len")) else ():
        if value not in positional:
            cost = 3 if value in scope.function.parameters else 4.5
            yield cost, call(*positional, value, *keywords)
            if name == "choice":
                yield 2.5, call(*positional, *keywords, f"p={value}")
            elif keywords and value in scope.function.parameters:
                yield cost, call(*positional, *keywords, f"{value}={value}")
    match node.args:
        case [ast.BinOp(left=left, op=op, right=right)] if not keywords:
            symbol = OPERATORS.get(type(op))
            yield 3, f"{call(scope.text(left))} {symbol} {scope.operand(right)}"
        case [ast.Call(func=inner, args=[argument], keywords=[])] if not keywords:
            yield 2.5, f"{scope.text(inner)}({call(scope.text(argument))})"
    if name == "pop" and not positional:
        yield 2.5, call("0")
    if name == "range" and len(positional) == 1:
        yield 3, call("1", f"{positional[0]} + 1")
        yield 3, call("10 ** 6")


def _of_slice(node: ast.Slice, scope: Scope) -> Rewrites:
    yield 2.5, ":"
    if not (node.lower or node.upper or node.step):
        for rows in scope.at(node, "int 1"):
            if scope.kind(rows):
                yield from ((3, index) for index in (rows, f"np.arange(len({rows}))"))
    for bound in filter(None, (node.lower, node.upper)):
        text = scope.operand(bound)
        yield from ((3, form.format(text)) for form in ("{}:", ":{}", "-{}:", ":-{}"))


def _additions(node: ast.expr, scope: Scope) -> Rewrites:
    """Something that was left out: a function, a factor, a term or a condition."""
    kind, text = scope.kind(node), scope.operand(node)
    forms = dict(OF_KINDS.get(kind, {}))
    if kind.startswith("float"):
        forms |= OF_FLOATS
    if is_array(kind):
        forms |= OF_ARRAYS | (OF_VECTORS if kind.endswith(" 1") else OF_MATRICES)
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) or "self" in text:
            forms["{}.copy()"] = 2.5
        if kind.startswith("int"):
            forms |= {"{}.astype(float)": 3.5, "{} + 1": 3.5, "{} - 1": 3.5, "np.sqrt({})": 4}
        if kind.startswith("bool"):
            forms["~{}"] = 3
    yield from ((cost, form.format(text)) for form, cost in forms.items())
    if kind == "int":
        for value in (*scope.unseen, *filter(scope.kind, scope.at(node, "int"))):
            yield from ((4.5, form.format(text, value)) for form in ("{} - {}", "min({}, {})"))
    if kind == "str":
        yield from ((3.5, f"{text} == {other}") for other in scope.like(node))
    if kind.startswith("float"):
        for value in scope.at(node):
            other = scope.kind(value)
            if is_numeric(other) and value != text:
                cost = 3.5 if other in SCALARS else 4
                yield from ((cost, f"{value} {symbol} {text}") for symbol in "*+")
                yield from ((cost, f"{text} {symbol} {value}") for symbol in "/-")
                if other == "int" and kind == "float":
                    yield 4, f"{text} ** {value}"
            if is_array(other) or other == "list":
                yield 4.5, f"{text} / len({value})"
        for flag in scope.flags(node):
            yield 3.5, f"{text} * (1 - {flag})"
            yield 4, f"{text} * {flag}"
    if kind.startswith("bool"):
        either, both, no = ("|", "&", "~") if is_array(kind) else ("or", "and", "not ")
        for flag in scope.flags(node):
            yield 2.5, f"{text} {either} {flag}"
            yield 3, f"{text} {both} {no}{flag}"
            yield 3.5, f"{text} {both} {flag}"


def _less_one(items: Sequence[str]) -> Iterator[list[str]]:
    return ([*items[:index], *items[index + 1 :]] for index in range(len(items)))


def _swaps(items: Sequence[str]) -> Iterator[list[str]]:
    for a, b in itertools.combinations(range(min(len(items), 8)), 2):
        order = list(items)
        order[a], order[b] = order[b], order[a]
        yield order
