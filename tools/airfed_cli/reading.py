"""The options that say how to read data, which several commands share."""

import functools
import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from airfed_cli.options import Timezone

_OPTIONS = {
    "first_day": Annotated[
        str | None, Option("--from", metavar="DATE", help="First day, in the data's time zone.")
    ],
    "last_day": Annotated[str | None, Option("--to", metavar="DATE", help="Last day, inclusive.")],
    "timezone": Timezone,
    "time_format": Annotated[
        str | None,
        Option(metavar="FORMAT", help="How times are written, such as '%d/%m/%Y %H:%M'."),
    ],
    "columns": Annotated[
        list[str] | None,
        Option("--column", metavar="QUANTITY=HEADING", help="Name a column, such as pm2_5=Dust."),
    ],
    "units": Annotated[
        list[str] | None,
        Option("--unit", metavar="KIND=UNIT", help="A unit left unsaid, such as temperature=F."),
    ],
    "station": Annotated[
        str | None, Option(metavar="NAME", help="The one to read, in a file that holds several.")
    ],
}


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the options in place of a command's parameter `reading`, which gets their sum."""
    signature = inspect.signature(command, annotation_format=Format.FORWARDREF)
    kind = inspect.Parameter.KEYWORD_ONLY
    parameters = [one.replace(kind=kind) for one in signature.parameters.values()]
    parameters = [one for one in parameters if one.name != "reading"]
    parameters += (
        inspect.Parameter(name, kind, default=None, annotation=option)
        for name, option in _OPTIONS.items()
    )

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def with_options(**given: Any) -> None:  # noqa: ANN401
        from airfed_lab.importer.options import ReadOptions

        chosen = {name: value for name in _OPTIONS if (value := given.pop(name))}
        command(reading=ReadOptions.parse(**chosen), **given)

    vars(with_options)["__signature__"] = signature.replace(parameters=parameters)
    with_options.__annotations__ = {one.name: one.annotation for one in parameters}
    return with_options
