"""`airfed fleet`: certificates and the broker's configuration."""

from pathlib import Path
from typing import Annotated

import typer

from airfed_cli import options

app = typer.Typer(
    help="Make certificates and the broker's configuration.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Folder = Annotated[Path, typer.Option("--dir", metavar="DIR", help="The fleet's keys.")]
_DEFAULT_FOLDER = Path("server/fleet")


@app.command()
def init(
    host: Annotated[
        str, typer.Option(help="The name or address at which stations find the server.")
    ],
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port they find it on.")] = 8883,
    folder: Folder = _DEFAULT_FOLDER,
    as_json: options.Json = False,
) -> None:
    """Make a fleet's certificate authority, and all that its server needs."""
    from airfed_cli.output import print_json, say
    from airfed_lab.fleet_folder import init_fleet

    init_fleet(folder, host, port)
    if as_json:
        print_json({"dir": folder})
    else:
        say(f"Made {folder}. It holds private keys: back it up, and keep it to yourself.")
        say("Next, start the server, and run `airfed fleet enroll NAME` for each station.")


@app.command()
def enroll(
    name: Annotated[str, typer.Argument(help="The station's name.")],
    folder: Folder = _DEFAULT_FOLDER,
    as_json: options.Json = False,
) -> None:
    """Print the variables that let a station join. They hold its private key."""
    from airfed_cli.output import print_json
    from airfed_lab import fleet_folder

    variables = fleet_folder.enroll(folder, name)
    if as_json:
        print_json(variables)
    else:
        typer.echo(fleet_folder.env_text(variables), nl=False)
