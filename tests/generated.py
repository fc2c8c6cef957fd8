"""The files that are generated from the code. `python -m tests.generated` writes them."""

import inspect
import json
import re
from collections import Counter
from pathlib import Path

import typer

import fastscore as fs
from fastscore.card.schema import json_schema
from fastscore.cli.app import build_app
from fastscore.flags import flag_of
from fastscore.sources.options import ReadOptions

ROOT = Path(__file__).resolve().parents[1]


def card_schema():
    return json.dumps(json_schema(), indent=2) + "\n"


def cli_reference():
    """An option that several commands describe alike is described once."""
    program = typer.main.get_command(build_app())
    top = program.context_class(program, info_name="fastscore", **program.context_settings)
    contexts = {name: each.context_class(each, info_name=name, parent=top) for name, each in program.commands.items()}
    options = {
        name: [param.get_help_record(context) for param in context.command.params if not getattr(param, "hidden", 0)]
        for name, context in contexts.items()
    }
    uses = Counter(option for listed in options.values() for option in listed)
    reading = [option for option in uses if option[0].split()[0] in map(flag_of, ReadOptions.__annotations__)]
    reading = [option for option in reading if uses[option] > 1]

    def described(listed):
        return "".join(f"- `{flag}`: {' '.join(text.split())}\n" for flag, text in listed)

    page = "# Command line\n\nFrom `--help`, which also has examples. `python -m tests.generated` writes this page.\n"
    for name, context in contexts.items():
        paragraphs = context.command.help.replace("\b\n", "").split("\n\n")
        about = "\n\n".join(text for text in paragraphs if not text.startswith("Example"))
        shared = [
            f"`{flag.split()[0]}`"
            for flag, text in options[name]
            if uses[flag, text] > 1 and (flag, text) not in reading and flag[0] == "-"
        ]
        shared += ["[reading options](#reading-options)"] * (reading[0] in options[name])
        usage = " ".join(["fastscore", name, *context.command.collect_usage_pieces(context)])
        own = described(option for option in options[name] if uses[option] == 1)
        page += f"\n## {name}\n\n`{usage}`\n\n{about}\n\n{own}- [Shared](#shared-options): {', '.join(shared)}\n"
    shared = described(option for option in uses if uses[option] > 1 and option not in reading)
    elsewhere = (ROOT / "docs/reading.md").read_text(encoding="utf-8")
    rest = [option for option in reading if f"| `{option[0].split()[0]}" not in elsewhere]
    page += f"\n## Shared options\n\n{shared}"
    return f"{page}\n## Reading options\n\n[Those for text files](reading.md#options), and:\n\n{described(rest)}"


def python_reference():
    """Without the keywords that the command line's page describes as flags."""
    commands = typer.main.get_command(build_app()).commands.values()
    known = {"data", "card", "constants", *(param.name for command in commands for param in command.params)}
    page = (
        "# Python\n\nFrom the docstrings; `help` also gives every keyword and an example. `python -m tests.generated` "
        "writes this page.\n\n`card` is a card or its file, and `data` a frame or files. A function takes "
        "[its command's options](cli.md) as keywords:\n`--header-row 3` is `header_row=3`. "
        "[Embedding](embedding.md#errors) has the errors.\n"
    )
    for name in sorted((name for name in fs.__all__ if not name.endswith("Error")), key=str.swapcase):
        member = getattr(fs, name)
        text = inspect.getdoc(member).partition("\n\nExample:")[0].replace("\n" + " " * 8, " ")
        text = re.sub(rf"\n {{4}}(?:{'|'.join(known)}):.*", "", text)
        text = re.sub(r"\n {4}(\w+):", r"\n- `\1`:", text).replace("Args:\n", "").replace("Args:", "")
        text = re.sub(r"\n{3,}", "\n\n", text.replace("Returns:\n    ", "Returns: ").replace("\n    ", "\n")).strip()
        parameters = [] if inspect.isclass(member) else inspect.signature(member).parameters.values()
        positional = ", ".join(each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD)
        page += f"\n## `{name if inspect.isclass(member) else f'{name}({positional})'}`\n\n{text}\n"
    return page


GENERATED = {"schemas/card.schema.json": card_schema, "docs/cli.md": cli_reference, "docs/python.md": python_reference}


if __name__ == "__main__":
    for name, generate in GENERATED.items():
        (ROOT / name).write_text(generate(), encoding="utf-8", newline="\n")
