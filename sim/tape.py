"""Rewrites CXXRTL's C++ so that a clock costs less. What it does not recognise stays as it is.

CXXRTL keeps each register twice, and compares and copies all of them on every clock. Here they lie on a tape instead,
which slides by one word each clock. A register's next value is written to the word before it, and a register that only
delays another is the word after that one, so it takes no work at all. Pipelines are full of those.
"""

import re

SLACK = 256
"""Clocks between two rewinds of the tape."""

_EDGE = "bool posedge_p_clk = this->posedge_p_clk();"
_DECLARED = re.compile(r"^\twire<(\d+)> (\w+);\n", re.M)
_ASSIGNED = re.compile(r"^\tif \(posedge_p_clk\) \{\n\t\t(\w+)\.next = (.*);\n\t\}\n", re.M)
_COMMITTED = re.compile(r"^\t\tif \((\w+)\.commit\(observer\)\) changed = true;\n", re.M)
_INITIALISED = re.compile(r"^\t(\w+) = wire<\d+>\{(\w+)\};\n", re.M)
_MEMORY = re.compile(r"^\tmemory<(\d+)> (\w+) ", re.M)
_USED = re.compile(r"\b(\w+)\.(curr|next)\b")


def on_tape(source: str) -> str:
    """If the result defines ``TAPE_WORDS``, one ``eval`` and one ``commit`` are a clock, and the tape must slide."""
    if "bool converged = true;" not in source or _EDGE not in source:  # its logic needs several passes to settle
        return source
    source = _without_queues(source)
    widths = {name: int(width) for width, name in _DECLARED.findall(source)}
    inputs = {name: value for name, value in _ASSIGNED.findall(source) if widths.get(name, 64) <= 32}
    followers = {value[:-5]: name for name, value in inputs.items() if value.endswith(".curr") and value[:-5] in inputs}
    delays, places, words = set(followers.values()), {}, 0
    for name in (name for name in inputs if name not in delays):
        words += 1
        while name:
            places[name], words, name = words, words + 1, followers.get(name)

    def used(use: re.Match[str]) -> str:
        name, when = use.groups()
        return f"TAPED({widths[name]}, {places[name] - (when == 'next')})" if name in places else use[0]

    initial = {places[name]: value for name, value in _INITIALISED.findall(source) if name in places}
    source = _ASSIGNED.sub(lambda step: "" if step[1] in places and step[1] in delays else step[0], source)
    source = _DECLARED.sub(lambda line: "" if line[2] in places else line[0], source)
    for pattern in _COMMITTED, _INITIALISED:
        source = pattern.sub(lambda line: "" if line[1] in places else line[0], source)
    source = _USED.sub(used, source).replace(_EDGE, "const bool posedge_p_clk = true; chunk_t *const words = now;")
    tape = ", ".join(["0"] * SLACK + [initial.get(place, "0") for place in range(words)])
    members = f"\n\tchunk_t tape[TAPE_SLACK + TAPE_WORDS] = {{{tape}}}, *now = tape + TAPE_SLACK;"
    return (
        f"#define TAPE_WORDS {words}\n#define TAPE_SLACK {SLACK}\n"
        "#define TAPED(BITS, PLACE) (*reinterpret_cast<value<BITS> *>(words + PLACE))\n"
    ) + re.sub(r"^struct p_top .*$", lambda line: line[0] + members, source, count=1, flags=re.M)


def _without_queues(source: str) -> str:
    """Gives each memory with one write port the shim's ``Write``."""
    for width, name in _MEMORY.findall(source):
        if source.count(f"\t{name}.update(") == 1:
            source = source.replace(f"\t{name}.update(", f"\twrite_{name}.update(")
            source = source.replace(_EDGE, f"{_EDGE} Write<{width}> write_{name}{{{name}}};")
            source = source.replace(f"if ({name}.commit(observer)) changed = true;", "")
    return source
