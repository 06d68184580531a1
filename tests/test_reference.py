"""The two references list what there is, and nothing that there is not."""

import dataclasses
import inspect
import json
import pkgutil
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import samesong
from samesong import errors, tunes
from samesong.cli import main
from samesong.evaluation.systems import choose_methods

DOCS = Path(__file__).parents[1] / "docs"
FLAG = r"--[\w-]+"
PRINTING_JSON = [
    "add . --threads 1",
    "list",
    "check",
    "groups",
    "compare x/a.wav x/b.wav",
    "search x/a.wav",
    "locate x/a.wav",
    "decisions",
    "works",
    "remove x",
    "evaluate . --method hpcp-qmax --threads 1",
]


def sections(page, marks):
    parts = re.split(r"(?m)^(#+) (.*)\n", (DOCS / page).read_text("utf-8"))[1:]
    triples = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return {
        name: text for mark, names, text in triples if mark == marks for name in names.split(", ")
    }


def rows(text):
    """The first cell of each row of a section's tables, with the rest of the row."""
    return dict(re.findall(r"(?m)^\| (`.*?`) \| (.*)", text))


def flags(text):
    return set(re.findall(FLAG, " ".join(rows(text))))


COMMANDS = sections("commands.md", "###")
GENERAL = sections("commands.md", "##")
PYTHON = sections("python.md", "##")


def test_every_command_has_a_section():
    assert COMMANDS.keys() == main.commands.keys()


@pytest.mark.parametrize("name", main.commands)
def test_a_commands_options_are_all_listed_and_explained(name):
    section = COMMANDS[name]
    shared, analysis = map(flags, GENERAL["Shared options"].split("[ANALYSIS]"))
    synopsis = re.search(r"`samesong .*`", section)[0]
    listed = set(re.findall(FLAG, synopsis)) | (analysis if "[ANALYSIS]" in synopsis else set())
    options = [p for p in main.commands[name].params if p.param_type_name == "option"]
    assert listed == {flag for option in options for flag in option.opts + option.secondary_opts}
    assert flags(section) == listed - shared - analysis
    defaults = {option.opts[0]: str(option.default) for option in options}
    for flag, default in re.findall(rf"(?m)^\| `({FLAG}).* Default (\S+) \|$", section):
        assert default == defaults[flag]


def test_every_method_is_named():
    methods = {*choose_methods(["all"]), "all"}
    assert set(re.findall("`(.*?)`", rows(COMMANDS["evaluate"])["`--method NAME`"])) == methods
    (option,) = (p for p in main.commands["evaluate"].params if p.name == "methods")
    assert methods <= set(re.findall(r"[\w-]+", option.help))


def keys(value):
    if isinstance(value, dict):
        return {*value, *keys(list(value.values()))}
    return {key for item in value for key in keys(item)} if isinstance(value, list) else set()


def test_every_json_field_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, (tune, key) in {"x/a": (0, 0), "x/b": (0, 2), "y/c": (1, 0)}.items():
        Path(name).parent.mkdir(exist_ok=True)
        sound = tunes.perform(tunes.invent(tune), semitones=key, seconds=40)
        tunes.write_wav(Path(f"{name}.wav"), *sound)
    Path("y/empty.wav").touch()
    elsewhere = GENERAL["JSON objects"] + sections("research.md", "##")["Measures"]
    for line in PRINTING_JSON:
        name = line.split()[0]
        if name == "decisions":
            samesong.Library().reject("x/a.wav", "y/c.wav")
        document = json.loads(CliRunner().invoke(main, f"{line} --json").stdout)
        found = keys(document) - {*document.get("settings", ()), *document.get("methods", ())}
        assert found <= set(re.findall(r'["`](\w+)', COMMANDS[name] + elsewhere)), name


def call(name, target):
    """A signature as the reference writes it: with no types, and no `self`."""
    parameters = inspect.signature(target).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    text = str(inspect.Signature(bare)).replace("'", '"')
    text = re.sub(r'<class "[\w.]*\.(\w+)">', r"\1", text)
    return name + re.sub(r"=([A-Z]\w+)\(.*?\)", r"=\1()", text)


def public(owner):
    if owner is errors:
        kinds = errors.SamesongError.__subclasses__()  # other modules add their own
        names = [kind.__name__ for kind in kinds if kind.__module__ == errors.__name__]
    elif inspect.ismodule(owner):
        names = [
            name for name in owner.__all__ if owner is samesong or name not in samesong.__all__
        ]
    else:
        names = [name for name in vars(owner) if not name.startswith("_")]
    return {name: getattr(owner, name) for name in names}


def attributes(result):
    """The fields and properties that a dataclass adds to those of its base."""
    properties = {name for name, value in vars(result).items() if isinstance(value, property)}
    return {*inspect.get_annotations(result), *properties}


@pytest.mark.parametrize("heading", PYTHON)
def test_the_python_names_are_those_that_exist(heading):
    names = public(pkgutil.resolve_name(heading))
    listed = {
        entry.partition("(")[0]: (entry, row)
        for first, row in rows(PYTHON[heading]).items()
        for entry in re.findall("`(.*?)`", first)
    }
    assert listed.keys() == names.keys()
    for name, (entry, row) in listed.items():
        if "(" in entry or inspect.isfunction(names[name]):
            assert entry == call(name, names[name])
        elif dataclasses.is_dataclass(names[name]):
            assert attributes(names[name]) <= set(re.findall(r"`(\w+)`", row)), name
