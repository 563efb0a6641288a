"""`atlas serve`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from atlas_core.errors import SettingsError


def serve(
    host: Annotated[
        str,
        typer.Option(help="The address to listen on. Any but loopback needs a token or sign-in."),
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8501,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    gateway_only: Annotated[
        bool, typer.Option("--gateway-only", help="Serve /v1 and /metrics, with no dashboard.")
    ] = False,
    workers: Annotated[
        int,
        typer.Option(
            min=1, max=256, metavar="N", help="Processes on the port. Needs --gateway-only."
        ),
    ] = 1,
    tools: Annotated[
        str | None,
        typer.Option(
            metavar="MODULE",
            help="A module or .py file with your own tools, middleware and listeners. "
            "Also ATLAS_TOOLS.",
        ),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Settings follow this file. Also ATLAS_CONFIG."),
    ] = None,
    grace: Annotated[
        int, typer.Option(min=0, help="Seconds that running answers get to finish on SIGTERM.")
    ] = 25,
) -> None:
    """Serve the dashboard and the gateway."""
    if workers > 1 and not gateway_only:
        raise SettingsError(
            "--workers needs --gateway-only, because a browser's session, uploads and downloads "
            "live in one process. Run the dashboard as a second `atlas serve` on another port: "
            "the two share their settings and log."
        )
    if workers > 1 and sys.platform != "linux":
        raise SettingsError("--workers needs Linux. Elsewhere, run replicas on several ports.")
    if config:
        from atlas_core.settings import Settings

        Settings.from_toml(config)  # A wrong file is refused before anything starts.
        os.environ["ATLAS_CONFIG"] = str(config.absolute())
    if tools:
        os.environ["ATLAS_TOOLS"] = tools
    if workers > 1:
        from atlas_core.server import workers as supervisor

        served = supervisor.serve(host, port, workers=workers, grace=grace)
    else:
        from atlas_core.server import launch

        served = launch.serve(
            host, port, gateway_only=gateway_only, open_browser=not no_browser, grace=grace
        )
    if not served:
        raise typer.Exit(1)
