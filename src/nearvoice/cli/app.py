"""The `app` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from . import options as o
from .command import reject_options, reject_options_except
from .serving import run_server
from .terminal import print_status
lazy from ..app.lan import create_ephemeral_tls_context, get_lan_address, print_qr_code
lazy from ..app.site import build_site, export_site
lazy from ..webui.server import Server

CERTIFICATE_WARNING = """\
Your phone will warn that the connection is not private. That is because this computer made its
own certificate, and nobody vouches for it. Check that the address is the one below, then choose
Advanced and go on. Anyone on this network can load the app, but nothing else; no sound is sent.
Served this way, it does not work offline. For that, use --export and an HTTPS host."""


def app(
    export: Annotated[
        Path | None, Option(help="Write a static site, which is also an npm package, here.")
    ] = None,
    lan: Annotated[
        bool, Option("--lan", help="Serve to phones on this network, over HTTPS.")
    ] = False,
    host: Annotated[str | None, Option(help="With --lan: this computer's address.")] = None,
    port: o.Port = 8642,  # fixed, because the browser keeps profiles by origin
    open_browser: o.OpenBrowser = True,
    overwrite: o.Overwrite = False,
) -> None:
    """Open the phone app, or export it."""
    if export:
        reject_options_except("--export", "--overwrite", reason="with --export")
        byte_count = export_site(export, overwrite)
        print_status(
            f"Wrote {byte_count / 1e6:.1f} MB to {export}. Put it on any HTTPS host and open it on "
            "the phone, or add it to a JavaScript project with `npm install`."
        )
        return
    reject_options("--overwrite", reason="without --export")
    if lan:
        host = host or get_lan_address()
        tls = create_ephemeral_tls_context(host)
        server = Server(build_site().get, host=host, port=port, tls=tls)
        print_status(CERTIFICATE_WARNING)
        print_qr_code(server.url)
        run_server(server, open_browser=False)
    else:
        reject_options("--host", reason="without --lan")
        run_server(Server(build_site().get, port=port), open_browser)
