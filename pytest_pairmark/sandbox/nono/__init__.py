"""The back end that needs nothing installed: Landlock on Linux and Seatbelt on macOS, through nono."""
