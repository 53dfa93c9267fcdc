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
Wss = Annotated[bool, typer.Option("--wss", help="For a network that passes only port 443.")]
_DEFAULT_FOLDER = Path("server/fleet")
_RESTART = "The broker's container takes that up within seconds; restart any other broker."


@app.command()
def init(
    host: Annotated[
        str, typer.Option(help="The name or address at which stations find the server.")
    ],
    port: Annotated[int, typer.Option(min=1, max=65535, help="Its port for mqtts://.")] = 8883,
    wss_port: Annotated[int, typer.Option(min=1, max=65535, help="Its port for wss://.")] = 443,
    folder: Folder = _DEFAULT_FOLDER,
    as_json: options.Json = False,
) -> None:
    """Make a fleet's certificate authority, and all that its server needs."""
    from airfed_cli.output import print_json, say
    from airfed_lab.fleet_folder import FleetFolder

    FleetFolder.create(folder, host, port, wss_port)
    if as_json:
        print_json({"dir": folder})
    else:
        say(f"Made {folder}. It holds private keys: back it up, and keep it to yourself.")
        say("Next, start the server, and run `airfed fleet enroll NAME` for each station.")


@app.command()
def enroll(
    name: Annotated[str, typer.Argument(help="The station's name.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="First revoke the Pi that had this name.")
    ] = False,
    wss: Wss = False,
    folder: Folder = _DEFAULT_FOLDER,
    as_json: options.Json = False,
) -> None:
    """Print the variables that let a station join. They hold its private key."""
    from airfed.wire.topics import check_station_name
    from airfed_lab.fleet_folder import FleetFolder

    fleet = FleetFolder(folder)
    check_station_name(name)
    if replace and not fleet.is_barred(name):
        fleet.revoke(name)
        typer.echo(f"The earlier {name} is revoked. {_RESTART}", err=True)
    elif name in fleet.members:
        typer.echo(f"The earlier {name} keeps its access; --replace revokes it.", err=True)
    _print_variables(fleet.enroll(name, wss=wss), as_json)


@app.command()
def renew(
    name: Annotated[str, typer.Argument(help="A station, broker, aggregator or operator.")],
    wss: Wss = False,
    folder: Folder = _DEFAULT_FOLDER,
    as_json: options.Json = False,
) -> None:
    """Make a new key and certificate. The old ones work until they end."""
    from airfed_cli.output import print_json, say
    from airfed_lab.fleet_folder import SERVER_NAMES, FleetFolder

    fleet = FleetFolder(folder)
    if name not in SERVER_NAMES:
        fleet.check_member(name)
        variables = fleet.enroll(name, wss=wss)
        if not wss:
            del variables["AIRFED_BROKER_URL"]  # The station may have been enrolled with --wss.
        _print_variables(variables, as_json)
    elif as_json:
        print_json({"renewed": fleet.renew_file(name, wss=wss)})
    else:
        then = _RESTART if name == "broker" else f"Start the {name} with it."
        say(f"Renewed {fleet.renew_file(name, wss=wss)}. {then}")


@app.command()
def revoke(
    name: Annotated[str, typer.Argument(help="A station, aggregator or operator.")],
    folder: Folder = _DEFAULT_FOLDER,
    as_json: options.Json = False,
) -> None:
    """Bar every certificate that a name has had. `enroll` or `renew` can give it a new one."""
    from airfed_cli.output import print_json, say
    from airfed_lab.fleet_folder import FleetFolder

    FleetFolder(folder).revoke(name)
    if as_json:
        print_json({"revoked": name})
    else:
        say(f"Revoked {name}. {_RESTART}")


def _print_variables(variables: dict[str, str], as_json: bool) -> None:
    from airfed_cli.output import print_json
    from airfed_lab.fleet_folder import env_text

    if as_json:
        print_json(variables)
    else:
        typer.echo(env_text(variables), nl=False)
