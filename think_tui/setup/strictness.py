"""Refusing a JSON file that we can read, but that its client would pass over without a word."""

from think_tui.clients.client import Client
from think_tui.errors import ThinkError
from think_tui.setup import jsonc
from think_tui.setup.files import ConfigFile


def check_is_readable(file: ConfigFile, client: Client) -> None:
    """Raise if the client ignores the file as it is. Mending it here would switch on settings that now lie unused."""
    refused = client.unreadable_forms(file.path)
    if "comments" in refused and (found := jsonc.first_extension(file.text)):
        what, line = found
        cause, remedy = f"line {line} has {what}", "Take out every comment and trailing comma"
    elif file.encoding.startswith("utf-8-sig") and "byte order mark" in refused:
        cause, remedy = "it starts with a byte order mark", "Save it as UTF-8 without one"
    elif not file.encoding.startswith("utf-8") and "UTF-16" in refused:
        cause, remedy = "it is not UTF-8", "Save it as UTF-8"
    else:
        return
    raise ThinkError(f"{client.title} ignores all of {file.path}, because {cause}. {remedy}, and try again.")
