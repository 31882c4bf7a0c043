"""What the app and the study page share: a server, and files for the browser."""
