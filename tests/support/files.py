from think_tui.config.settings import Settings
from think_tui.importing.files import import_file

EVERYDAY_VARIANTS = {
    "clean": lambda text: text.encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no last line break": lambda text: text.rstrip().encode(),
}


def bring_in(home, path):
    return import_file(home, Settings(), path, lambda done: None)
