import re

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from psychopy_gazegraph.cli import build_app

APP = build_app()


def every(command, path=()):
    yield path, command
    for name, part in getattr(command, "commands", {}).items():
        yield from every(part, (*path, name))


COMMANDS = {" ".join(path): command for path, command in every(get_command(APP))}


def page(name):
    done = CliRunner().invoke(APP, [*name.split(), "--help"], prog_name="gazegraph")
    assert done.exit_code == 0, done.exception
    return " ".join(done.output.split())


@pytest.mark.parametrize("name", COMMANDS)
def test_help_explains_every_option_and_names_no_python_type(name):
    text = page(name)
    assert not re.search(r"[<>{}]|\b(INTEGER|FLOAT|RANGE|BOOL|None|True|False)\b", text)
    for parameter in COMMANDS[name].params:
        assert parameter.help.endswith("."), parameter.name
        assert parameter.help.split()[0] in text
        assert all(flag in text for flag in parameter.opts if flag.startswith("--"))
    for part in getattr(COMMANDS[name], "commands", {}).values():
        assert part.help.partition(".")[0].split()[-1] + "." in text  # its sentence is whole


def test_help_shows_what_to_type_with_units_choices_and_defaults():
    text = page("run")
    assert text.startswith("Usage: gazegraph run IMAGES --observer ID --out DIR [OPTIONS]")
    assert "--duration SECONDS Seconds for each image. A clip plays whole. Default: 3." in text
    assert "--resume Show the images" in text
    assert "--check off|measure|correct Begin" in text
    assert "--radius-deg DEGREES" in text
