"""The phone app and the web module: their static files, generated assets and export."""
