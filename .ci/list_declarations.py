"""Print "path:line name" for each identifier that the files declare: list_declarations.py FILE..."""

import ast
import sys
from pathlib import Path


def print_declarations(path: str) -> None:
    for node in ast.walk(ast.parse(Path(path).read_bytes(), path)):
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.AsyncFunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.arg(arg=name)
                | ast.Name(id=name, ctx=ast.Store())
                | ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store())
                | ast.alias(asname=str(name))
                | ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
            ):
                print(f"{path}:{node.lineno} {name}")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print_declarations(argument)
