"""The desktop app. `app` is the way in, and importing it loads no Qt."""
