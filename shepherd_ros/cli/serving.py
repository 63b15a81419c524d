"""What `play` and `plan` share."""

import asyncio
import json
import secrets
from typing import NoReturn

import click

from shepherd_ros.console.address import Address
from shepherd_ros.console.server import Page, Server
from shepherd_ros.core.signals import held_signals


def serve(page: Page, address: Address, as_json: bool, **more: str) -> NoReturn:
    """Until Ctrl-C or SIGTERM. Its JSON is the link, and `more`."""
    token = secrets.token_urlsafe(18)
    server = Server(page, address, token)
    with held_signals() as signals:
        if as_json:
            click.echo(json.dumps({"link": address.link(token), **more}))
        asyncio.run(server.serve(lambda: bool(signals)))
    raise click.Abort
