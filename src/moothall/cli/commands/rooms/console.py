"""`console`: open the browser console, and start a hub for it if none is running."""

from typing import Annotated

import typer

from moothall.cli.arguments import BuilderFile, Hub, OfferedTeams
from moothall.cli.hub_requests import send_request
from moothall.errors import SetupError


def console(
    team: OfferedTeams = None,
    model: Annotated[
        str | None, typer.Option(help="The model of the lead that forms teams.", show_default=False)
    ] = None,
    builder: BuilderFile = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, a free port.")] = 0,
    browser: Annotated[bool, typer.Option("--open/--no-open", help="Open a browser.")] = True,
    hub: Hub = None,
) -> None:
    """Ask, steer rooms and build teams in a browser.

    If no hub is running, this starts one on the local data.
    """
    import webbrowser

    from moothall.client.address import HubAddress
    from moothall.config.environment import Settings
    from moothall.protocol.requests import IssueTicket
    from moothall.server import address_file
    from moothall.server.console import sign_in_url

    def show_link(link: str) -> None:
        print(link, flush=True)
        if browser:
            webbrowser.open(link)

    settings = Settings()
    address = HubAddress.find(hub)
    url = address.url if address else address_file.read(settings.store_path)
    if url:
        if team or model or builder or port:
            raise SetupError(
                f"The hub at {url} is running already. Leave out the options that start one."
            )
        show_link(sign_in_url(url, send_request(IssueTicket(), hub).secret))
        return

    from moothall.server.options import ServeOptions
    from moothall.server.serve import serve

    model = model or settings.model or "local"
    options = ServeOptions(
        port=port,
        teams=team or (),
        model=model,
        builder=builder,
        is_personal=True,
        on_console_link=show_link,
    )
    serve(options, settings)
