"""A notedock source of tables. It only parses: the host keeps the rows and runs SQL."""

from pathlib import PurePosixPath

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import table_source as tables
from wit_world.exports.manifest import Info, Need
from wit_world.imports.files import Folder
from wit_world.imports.text import decode
from wit_world.imports.types import Error_InvalidArgument

NEED = "timesheets"
COLUMNS = {"day": tables.Kind.DATE, "hours": tables.Kind.REAL, "work": tables.Kind.TEXT}


def parse_row(number: int, line: str) -> tables.Row:
    """An error skips this file alone. The host names the file, and gives the reason."""
    try:
        day, hours, work = line.split(maxsplit=2)
        amount = tables.Cell_Real(float(hours))
    except ValueError:
        raise Err(Error_InvalidArgument(f"line {number} is not a day, hours and work")) from None
    return tables.Row(number, [tables.Cell_Text(day), amount, tables.Cell_Text(work.strip())])


# componentize-py finds each class by the name of its WIT interface.
class Manifest(exports.Manifest):
    def describe(self) -> Info:
        reason = "Reads the .hours files in it."
        return Info(
            name="plugin-name",
            version="0.1.0",
            description="Gives timesheets as tables.",
            uri_prefixes=[],
            needs=[Need("folder", NEED, reason, required=True, writes=False, suggestion=None)],
            extra=None,
        )


class TableSource(exports.TableSource):
    def list_origins(self) -> tables.Origins:
        return tables.Origins_Files([tables.FileSet(NEED, extensions=["hours"])])

    def read_tables(self, need: str | None, id: str, cursor: str | None) -> tables.Batch:
        with Folder.open(NEED) as folder:
            lines = decode(folder.read(id), declared=None).text.splitlines()
        table = tables.Table(
            name=PurePosixPath(id).stem,
            place=None,
            columns=[tables.Column(name, kind, None, None) for name, kind in COLUMNS.items()],
            rows=[parse_row(number, line) for number, line in enumerate(lines, 1) if line.strip()],
            notes=[],
            notices=[],
            is_combinable=True,
        )
        return tables.Batch([table], starts_again=False, next=None)
