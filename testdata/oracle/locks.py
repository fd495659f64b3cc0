"""Record how PyYAML parses contracts before and after random edits.

    python testdata/oracle/locks.py testdata/locks/pyyaml.jsonl.gz

For a larger run, write more cases elsewhere and point the test at them:

    python testdata/oracle/locks.py /tmp/cases.jsonl.gz --cases 100000 --seed 1
    go test ./gatekeeper/internal/amendment -run PyYAML -v -pyyaml /tmp/cases.jsonl.gz
"""

import argparse
import gzip
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

CONTRACTS = [
    """version: 1
gates:
  fit:
    locked: true # since May
    limit: 0.5
# at the margin
    text: |
      # not a comment
      end
      # still text
    # the last line
  draft:
    locked: false
""",
    """shared: &s {cap: 0.5, tiny: 1e-3}
base: &b
  seeds: [1, 2]
gates:
  1:
    thresholds:
      <<: *b
      locked: true
      caps: *s
    note: free
  b|c/d.e: {locked: true, q: 'it''s', r: "x
    y"} # after
""",
    """stages:
- locked: true
  bands:
  - [0.7, 1.4]
  -
- name: é
  inner:
    locked: true
    keep: >+
      one

last: no""",
    '{"a": {"locked": true, "k": [1, {"x": "y"}]},\n "b": [{"locked": true}, 2]}\n',
    "top: {a: {locked: true, e: , k: [p: q]}, b: two\n  words}\nz: ~\n",
    "a:\r\n  locked: true\r\n  n: 017\r\n\r\n  m: !!str 1\r\nb: 2\r\n",
    "# the root\nlocked: true\nmax: 0.5\n",
    "g:\n  a: {locked: true, x: 1}\n  b: 1\ng:\n  a: {locked: true, x: 2}\n  c: 1\n",
    "# old\u2028n: 1\ng:\n  ? a\n  : locked: true\n    x: 1\n    x: 2\nend: 1\n",
]

TOKENS = [
    *" \n\t#:-,?[]{}'\"|>&*!%\\01ae.",
    *["\r", "\r\n", "\x85", "\u2028", "\u2029", "\ufeff", "\xa0", "  ", "\n\n", ": "],
    *["&s ", "&b ", "*s", "*b", "! ", "!!str ", "!!set ", "!!float ", "!!merge "],
    *["---\n", "...\n", "%YAML 1.1\n---\n", "%TAG !! x:\n---\n", "- ", "? ", "# c"],
    *["yes", "true", "0x1", "1.0", "null", "<<", "=", "locked"],
]

LINES = [
    *["gates: {}", "fit: {limit: 9}", "limit: 9", "locked: false", "true: {}", "# c"],
    *["<<: {fit: 1, a: 1}", "<<: *b", "0x1: 2", "a: 3", "x: &s 1", "- 1", "g: 0", ""],
]

Keys = tuple[Any, ...]
LINE_BREAK = "\r\n|[\r\n\x85\u2028\u2029]"


def mutate_text(text: str, rng: random.Random) -> str:
    """Edit a few characters, or add, move, copy or indent a line."""
    lines = text.splitlines(keepends=True) or [""]
    source, target = rng.randrange(len(lines)), rng.randrange(len(lines) + 1)
    match rng.randrange(8):
        case 0 | 1:
            lines.insert(target, "  " * rng.randrange(4) + rng.choice(LINES) + "\n")
        case 2:
            lines.insert(target, lines.pop(source) if rng.choice([True, False]) else lines[source])
        case 3:
            lines[source] = rng.choice(["  " + lines[source], lines[source][2:], ""])
        case _:
            offset = rng.randrange(len(text) + 1)
            token = rng.choice(TOKENS) if rng.random() < 0.8 else ""
            return text[:offset] + token + text[offset + rng.choice([0, 0, 1, 3]) :]
    return "".join(lines)


def find_locks(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, dict) and value.get("locked") is True:
        yield keys, value
    elif isinstance(value, dict | list):
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for key, child in children:
            yield from find_locks(child, (*keys, key))


@dataclass
class Span:
    """A value's source range, from the positions of PyYAML's events."""

    start: int
    end: int
    text: str | None = None
    flow: bool = False
    mapping: bool = False
    children: list["Span"] = field(default_factory=list)


def read_span(event: Any, events: Iterator[Any], text: str) -> Span:
    span = Span(event.start_mark.index, event.end_mark.index)
    if isinstance(event, yaml.ScalarEvent):
        span.text = event.value
        if event.style in ("|", ">"):
            span.end = len(text[: span.end].rstrip(" \r\n\x85\u2028\u2029"))
    elif isinstance(event, yaml.CollectionStartEvent):
        span.flow = bool(event.flow_style)
        span.mapping = isinstance(event, yaml.MappingStartEvent)
        child = next(events)
        while type(child) not in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
            span.children.append(read_span(child, events, text))
            child = next(events)
        # PyYAML positions an explicit key's missing value at the next token.
        ends = [c.end for c in span.children if c.start < c.end or text[c.end - 1] in ":-?"]
        span.end = child.end_mark.index if span.flow else max(ends, default=span.start)
    return span


def extract_lock_text(text: str, keys: Keys) -> str | None:
    """Return the source of the lock at keys, or None if it is merged or has no unique key."""
    if not keys:
        return text.removeprefix("\ufeff").rstrip("\r\n")
    events = iter(list(yaml.parse(text))[2:])
    node = parent = read_span(next(events), events, text)
    start = 0
    for key in keys:
        parent, children = node, node.children
        if node.mapping:
            key_indexes = [i for i in range(0, len(children), 2) if children[i].text == str(key)]
            if len(key_indexes) != 1:
                return None
            start, node = children[key_indexes[0]].start, children[key_indexes[0] + 1]
        elif children:
            node = children[key]
            start = node.start if parent.flow else text.rindex("-", 0, node.start)
        else:
            return None
    if explicit := re.search(r"\? +$", text[:start]):
        start = explicit.start()
    if parent.flow:
        return text[start : node.end]
    indent = len(re.split(LINE_BREAK, text[:start].removeprefix("\ufeff"))[-1])
    rest, *following = re.split(f"({LINE_BREAK})", text[node.end :])
    end = position = node.end + len(rest)
    for line_break, line in zip(following[::2], following[1::2], strict=True):
        position += len(line_break) + len(line)
        if not re.fullmatch(" *(#.*)?", line):
            break
        if line.find("#") > indent:
            end = position
    return text[start:end]


def load_contract(text: str) -> tuple[Any, dict[str, tuple[Keys, str]]] | None:
    """Return the value of text and the repr of each lock, or None if PyYAML rejects text."""
    try:
        value = yaml.safe_load(text)
        return value, {repr(keys): (keys, repr(lock)) for keys, lock in find_locks(value)}
    except (yaml.YAMLError, ValueError, KeyError, IndexError, RecursionError):
        return None


def build_case(before: str, after: str) -> dict[str, Any] | None:
    old, new = load_contract(before), load_contract(after)
    if not old or not new or not old[1] or before == after:
        return None
    effect = "none"
    for name, (keys, lock_repr) in old[1].items():
        if name not in new[1] or new[1][name][1] != lock_repr:
            effect = "value"
            break
        texts = extract_lock_text(before, keys), extract_lock_text(after, keys)
        if None in texts:
            effect = "unknown" if effect == "none" else effect
        elif texts[0] != texts[1]:
            effect = "bytes"
    record = {"before": before, "after": after, "effect": effect}
    try:
        return record | {"value": json.loads(json.dumps(new[0], allow_nan=False))}
    except (TypeError, ValueError):
        return record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_path", type=Path)
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    lines: list[str] = []
    while len(lines) < args.cases:
        before = rng.choice(CONTRACTS)
        if rng.random() < 0.4:  # so that the base also has errors and ambiguities
            before = mutate_text(before, rng)
        after = mutate_text(before, rng)
        if rng.random() < 0.2:
            after = mutate_text(after, rng)
        if record := build_case(before, after):
            lines.append(json.dumps(record) + "\n")
    args.output_path.write_bytes(gzip.compress("".join(sorted(lines)).encode(), mtime=0))


if __name__ == "__main__":
    main()
