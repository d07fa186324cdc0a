"""skyshrike distil"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skyshrike.cli.export import GatewayModel
from skyshrike.cli.messages import progress, say
from skyshrike.cli.models import Format, FormatOption
from skyshrike.cli.options import output
from skyshrike.errors import within
from skyshrike.files import check_writable, protect
from skyshrike.sinks.plain import printable
from skyshrike.words import counted

if TYPE_CHECKING:
    from skyshrike.export.distillation import Score


def distil(
    model_file: GatewayModel,
    table_file: Annotated[
        Path, typer.Argument(metavar="TABLE", help="Rows to imitate it on, labelled or not.")
    ],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="Write the rules here.")],
    max_rules: Annotated[int, typer.Option(min=1, max=4096, metavar="N", help="At most.")] = 64,
    test: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Score on it.  [default: 30% of TABLE, held out]"),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Imitate any model with a short list of rules, which `export` can write as C."""
    check_writable(out)
    from skyshrike.export import distillation
    from skyshrike.export.sources import load_for_gateway, model_path
    from skyshrike.methods.fused.predictor import FusedBelief
    from skyshrike.methods.model_file import save_model
    from skyshrike.methods.progress import Progress
    from skyshrike.tables import read_for
    from skyshrike.words import listed

    path = model_path(model_file)
    protect([path, table_file, test], out)
    teacher = load_for_gateway(path)
    with progress(lambda: (0, None, "reading")):
        table = read_for(teacher, table_file, part="train")
        test_table = read_for(teacher, test) if test else None
    for note in [*table.notes, *(test_table.notes if test_table else ())]:
        say(f"warning: {note}")

    state = Progress()
    with within(table_file), progress(lambda: (state.share, 1, state.stage)):
        result = distillation.distil(teacher, table, test_table, max_rules, state)
    save_model(result.model, out)
    if isinstance(teacher.predictor, FusedBelief) and teacher.predictor.alarm:
        say("warning: rules miss many new attack types that fused catches; measure with --test")
    if not result.are_unseen:
        say("warning: too few distinct rows to hold any out, so scores flatter; give --test")
    if result.lost_classes:
        say(f"warning: no rule predicts {listed(list(map(str, result.lost_classes)))}")

    with output(None) as file:
        if format == Format.JSON:
            *sizes, own = (score._asdict() for score in result.scores)
            document = {"rules": result.rules, "rows": result.scored_rows, "sizes": sizes}
            print(json.dumps(document | {"teacher": own}), file=file)
            return
        place = f"of {test or table_file}"
        if result.are_unseen and not test:
            place += " that the rules did not see, though the model may have"
        lines = [
            f"Scored on {counted(result.scored_rows, 'row')} {place}:",
            *_score_lines(result.scores, teacher.card.method),
            f"Wrote {out}: {counted(result.rules, 'rule')}, from all rows of {table_file}",
        ]
        print(*map(printable, lines), sep="\n", file=file)


def _score_lines(scores: list["Score"], method: str) -> list[str]:
    from skyshrike.research.text import NOTHING, TITLES, aligned, percent

    figures = [name for name in scores[-1]._fields[2:] if getattr(scores[-1], name) is not None]
    rows = [
        [str(one.rules or method), str(NOTHING if one.features is None else one.features)]
        + [percent(getattr(one, name)) for name in figures]
        for one in scores
    ]
    heading = ["rules", "features", *(TITLES.get(name, name) for name in figures)]
    return aligned([heading, *rows], left=0)
