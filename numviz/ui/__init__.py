"""The app's parts: what pages call, and the server routes behind the live charts."""
