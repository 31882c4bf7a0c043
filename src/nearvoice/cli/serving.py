"""Running a server from the command line."""

from contextlib import suppress
lazy import threading
lazy import webbrowser

from .terminal import print_status
lazy from ..webui.server import Server


def run_server(server: Server, open_browser: bool) -> None:
    """Print the URL of `server`, and serve until Ctrl-C."""
    print(server.url, flush=True)
    print_status("Press Ctrl-C to stop.")
    if open_browser:  # some browsers block the caller until they exit
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()
