"""The one exception that users are meant to read."""


class SidemanError(Exception):
    """Bad input or a missing resource. The message names the cause and, if it can, the cure."""
