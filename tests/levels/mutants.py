"""Small changes to a solution, of the kinds that beginners make."""

import ast
import re
from difflib import SequenceMatcher
from itertools import pairwise

OPERATOR_REPLACEMENTS = {
    "==": ["!=", ">="],
    "!=": ["=="],
    ">=": [">", "==", "<="],
    "<=": ["<", "==", ">="],
    ">": [">=", "<"],
    "<": ["<=", ">"],
    "in": ["not in", "=="],
    "and": ["or"],
    "or": ["and"],
    "+": ["-"],
    "-": ["+"],
    "*": ["+"],
    ">>": [">"],
}
NAME_REPLACEMENTS = {"min": "max", "resume": "invoke", "invoke": "resume", "pause": "print"}


def generate_mutants(solution, starter):
    """Return each distinct mutant that compiles. Only lines that `starter` lacks are changed."""
    lines = solution.splitlines(keepends=True)
    opcodes = SequenceMatcher(None, starter.splitlines(keepends=True), lines).get_opcodes()
    line_numbers = {
        index + 1
        for tag, _, _, start, end in opcodes
        if tag != "equal"
        for index in range(start, end)
    }
    mutator = Mutator(solution)
    mutants = {}
    for node in ast.walk(mutator.tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "\n" in node.value:
            inner_numbers = line_numbers & {*range(node.lineno + 1, node.end_lineno)}
            mutants |= dict.fromkeys(mutate_yaml(lines, sorted(inner_numbers)))
        elif getattr(node, "lineno", None) in line_numbers:
            mutants |= dict.fromkeys(mutator.mutate_node(node))
    return [mutant for mutant in mutants if mutant != solution and is_valid_python(mutant)]


def is_valid_python(source):
    try:
        compile(source, "<mutant>", "exec")
    except SyntaxError, SyntaxWarning:
        return False
    return True


def mutate_yaml(lines, line_numbers):
    for line_number in line_numbers:
        line = lines[line_number - 1]
        for replacement in (
            "",
            "  " + line,
            line.removeprefix("  "),
            line.replace("- ", "", 1),
            line.replace(": ", ":", 1),
            re.sub(r"\w:", ":", line, count=1),
            re.sub(r"\d+", lambda match: str(int(match[0]) + 1), line),
            re.sub(r"\d+", lambda match: str(int(match[0]) - 1), line),
            re.sub(r"'\d+'", "'900'", line),
            re.sub(r"\[.*, ", "[", line),
        ):
            yield "".join([*lines[: line_number - 1], replacement, *lines[line_number:]])


class Mutator:
    def __init__(self, source):
        self.source, self.tree = source, ast.parse(source)
        nodes = list(ast.walk(self.tree))
        self.parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self.handles = [
            node.targets[0].id
            for node in nodes
            if isinstance(node, ast.Assign)
            and isinstance(node.targets[0], ast.Name)
            and re.match(r"\w+\.(node|loop)\(", ast.unparse(node.value))
        ] + ["END"]
        self.field_names = [
            node.target.id
            for node in nodes
            if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)
        ]

    def get_span(self, node):
        lines = self.source.splitlines(keepends=True)
        return tuple(
            len("".join(lines[: line_number - 1]))
            + len(lines[line_number - 1].encode()[:column].decode())
            for line_number, column in [
                (node.lineno, node.col_offset),
                (node.end_lineno, node.end_col_offset),
            ]
        )

    def get_text(self, node):
        return self.source[slice(*self.get_span(node))]

    def replace_span(self, start, end, text):
        return self.source[:start] + text + self.source[end:]

    def swap_nodes(self, first, second):
        (start, first_end), (second_start, end) = self.get_span(first), self.get_span(second)
        separator = self.source[first_end:second_start]
        return self.replace_span(
            start, end, self.get_text(second) + separator + self.get_text(first)
        )

    def mutate_node(self, node):
        for text in self.list_replacements(node):
            yield self.replace_span(*self.get_span(node), text)
        match node:
            case (
                ast.Compare(left=left, comparators=[right])
                | ast.BinOp(left=left, right=right)
                | ast.BoolOp(values=[left, right, *_])
            ):
                start, end = self.get_span(left)[1], self.get_span(right)[0]
                for operator in OPERATOR_REPLACEMENTS.get(self.source[start:end].strip(), []):
                    yield self.replace_span(start, end, f" {operator} ")
                if isinstance(left, ast.BinOp) and isinstance(left.op, ast.RShift):
                    yield self.swap_nodes(left.right, right)
            case ast.IfExp(body=body, orelse=orelse):
                yield self.swap_nodes(body, orelse)
            case ast.Call(args=arguments, keywords=keywords):
                yield from self.mutate_items([*arguments, *keywords])
            case ast.List(elts=items):
                yield from self.mutate_items(items)
            case ast.FunctionDef(args=ast.arguments(args=parameters)):
                yield from self.mutate_items(parameters)
            case ast.Name(id=name) if isinstance(self.parents[node], ast.keyword):
                if self.parents[node].arg == "update" and name != "min":
                    yield self.replace_span(*self.get_span(node), "min")
        if isinstance(node, ast.If | ast.Expr | ast.Assert):
            siblings = getattr(self.parents[node], "body", [])
            for first, second in pairwise(siblings):
                if first is node and isinstance(second, ast.If | ast.Return):
                    yield self.swap_nodes(first, second)

    def mutate_items(self, items):
        """Omit each item of a comma-separated list, and swap the first two."""
        for first, second in pairwise(items):
            first_span, second_span = self.get_span(first), self.get_span(second)
            yield self.replace_span(first_span[1], second_span[1], "")
            if first is items[0]:
                yield self.replace_span(first_span[0], second_span[0], "")
                yield self.swap_nodes(first, second)
        if len(items) == 1:
            yield self.replace_span(*self.get_span(items[0]), "")

    def list_replacements(self, node):
        text, parent = self.get_text(node), self.parents[node]
        match node:
            case ast.Return(value=value) if value:
                return [self.get_text(value), f"print({self.get_text(value)})", "pass"]
            case ast.Assign(value=value):
                return [self.get_text(value), f"print({self.get_text(value)})", "pass"]
            case ast.Expr() | ast.Assert():
                return ["pass"]
            case ast.If(body=[first, *_]):
                return ["pass", self.get_text(first)]
            case ast.BinOp(left=left, right=right) | ast.BoolOp(values=[left, right]):
                return [self.get_text(left), self.get_text(right)]
            case ast.UnaryOp(operand=operand):
                return [self.get_text(operand)]
            case ast.Constant(value=bool(value)):
                return [str(not value), text.lower(), f'"{text}"']
            case ast.Constant(value=int(value)):
                return [str(value + 1), str(value - 1), f'"{value}"']
            case ast.Constant(value=str(value)) if not isinstance(parent, ast.JoinedStr):
                unquoted = [value] if value.isidentifier() else []
                return [*unquoted, repr(value[:1].swapcase() + value[1:]), repr(value + " again")]
            case ast.JoinedStr():
                return [text[1:]]
            case ast.Tuple(elts=[item]) | ast.List(elts=[item]):
                return [f"({self.get_text(item)})", f"[{self.get_text(item)},]"]
            case ast.Attribute(value=value, attr=name):
                owner = self.get_text(value)
                if name in NAME_REPLACEMENTS:
                    return [f"{owner}.{NAME_REPLACEMENTS[name]}"]
                if isinstance(parent, ast.Call) and parent.func is node:
                    return []
                other_names = self.field_names[:2] if name in self.field_names else []
                return [owner, name, f'{owner}["{name}"]', *(f"{owner}.{n}" for n in other_names)]
            case ast.Subscript(value=value, slice=ast.Constant(value=str(key))):
                return [f"{self.get_text(value)}.{key}"]
            case ast.Call(func=ast.Name(id="replace"), args=[state], keywords=[keyword, *_]):
                value = self.get_text(keyword.value)
                return [value, self.get_text(state), f'{{"{keyword.arg}": {value}}}']
            case ast.Call(func=function, args=[], keywords=[]):
                owner = [self.get_text(function.value)] if hasattr(function, "value") else []
                return [self.get_text(function), *owner]
            case ast.keyword(arg=str(name), value=value):
                return [f"{name[:-1]}={self.get_text(value)}", self.get_text(value)]
            case ast.arg(arg=name, annotation=annotation):
                return [name, f"{name}: str", f"{name}: int"] if annotation else [f"{name}_"]
            case ast.Name(id=name, ctx=ast.Load()):
                if name in NAME_REPLACEMENTS:
                    return [NAME_REPLACEMENTS[name]]
                if name in self.handles:
                    return [f'"{name}"', *self.handles]
                if isinstance(parent, ast.Call) and node in parent.args:
                    return [f"{name}()", f'"{name}"']
                return [f'"{name}"'] if isinstance(parent, ast.Compare | ast.keyword) else []
        return []
