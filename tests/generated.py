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
from fastscore.fitting.options import FitOptions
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
    return f"{page}\n## Shared options\n\n{shared}\n## Reading options\n\n{described(reading)}"


def python_reference():
    """Without the keywords that are the command line's flags, and described there."""
    flags = "|".join({*FitOptions.__annotations__, *ReadOptions.__annotations__})
    page = (
        "# Python\n\nFrom the docstrings, which also have examples. `python -m tests.generated` writes this page.\n"
        "Each function also takes [its command's options](cli.md) as keywords: `--header-row 3` is `header_row=3`.\n"
        "[Embedding](embedding.md) has the errors.\n"
    )
    for name in sorted((name for name in fs.__all__ if not name.endswith("Error")), key=str.swapcase):
        member = getattr(fs, name)
        text = inspect.getdoc(member).partition("\n\nExample:")[0]
        text = re.sub(r"\n {8}", " ", text)
        text = re.sub(rf"\n {{4}}(?:{flags}):.*", "", text) if hasattr(member, "__signature__") else text
        text = (
            re.sub(r"\n {4}(\w+):", r"\n- `\1`:", text)
            .replace("Args:\n", "")
            .replace("Returns:\n    ", "Returns: ")
            .replace("\n    ", "\n")
        )
        parameters = [] if inspect.isclass(member) else inspect.signature(member).parameters.values()
        positional = ", ".join(each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD)
        title = name if inspect.isclass(member) else f"{name}({positional})"
        page += f"\n## `{title}`\n\n{text}\n"
    return page


GENERATED = {"schemas/card.schema.json": card_schema, "docs/cli.md": cli_reference, "docs/python.md": python_reference}


if __name__ == "__main__":
    for name, generate in GENERATED.items():
        (ROOT / name).write_text(generate(), encoding="utf-8", newline="\n")
