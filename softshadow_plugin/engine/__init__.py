"""The one engine behind the command line, the Python call, the app, the hosts and evaluation."""
