from contextlib import closing

from think_tui.config.settings import Settings
from think_tui.ingest.importer import Importer

EVERYDAY_VARIANTS = {
    "clean": lambda text: text.encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no last line break": lambda text: text.rstrip().encode(),
}


def import_file(home, settings, path, progress):
    with closing(Importer(home, settings)) as importer:
        return importer.bring_in(path, progress)


def bring_in(home, path):
    return import_file(home, Settings(), path, lambda done: None)
