"""A file of any kind, opened. Its first bytes tell its kind, since its name may not."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from python_calamine import CalamineError

from ..._engine.advice import RefusalError
from ._grid import Parser, Reading
from ._text import text_parser
from ._workbook import workbook_parser


class _MissingFileError(RefusalError, FileNotFoundError):
    """A refusal that Python's usual handlers catch too."""


def parser_of(file: Any, reading: Reading) -> Parser:
    content = file.read() if hasattr(file, "read") else None

    def opened() -> Any:
        if content is None:
            return Path(file).expanduser()
        return StringIO(content) if isinstance(content, str) else BytesIO(content)

    with opened().open("rb") if content is None else opened() as stream:
        start = stream.read(4)
    if start == b"PAR1":
        raise RefusalError(
            "The file is Parquet. Save it as CSV, or in Python read it with pandas.read_parquet."
        )
    if b"\0\0" in (start[0::2], start[1::2]) and "encoding" not in reading.options:
        # This is valid UTF-8 too, so decoding would not fail.
        encoding = "utf-16-le" if start[0] else "utf-16-be"
        raise RefusalError("The file looks like UTF-16; pass ", {"encoding": encoding}, ".")
    packed = str(file).lower().endswith(".zip") or "compression" in reading.options
    is_workbook = start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") and not packed
    unfit, kind = ("sep", "a workbook") if is_workbook else ("sheet_name", "text")
    if unfit in reading.options:
        raise RefusalError(f"The file is {kind}; leave out ", {unfit: reading.options[unfit]}, ".")
    return (workbook_parser if is_workbook else text_parser)(opened, reading)


@contextmanager
def faults_named() -> Iterator[None]:
    """What the libraries find wrong with a file, or with an option for it, is a refusal."""
    try:
        yield
    except (RefusalError, KeyError, IndexError):
        raise  # Of the LookupErrors, only an unknown encoding is the reader's.
    except FileNotFoundError as error:
        raise _MissingFileError(f"{error.filename!r} does not exist; check the path.") from None
    except UnicodeDecodeError as error:
        raise RefusalError(
            f"The file is not {error.encoding} text. Save it as CSV in UTF-8, or name its "
            "encoding: on Windows it is often ",
            {"encoding": "cp1252"},
            " or ",
            {"encoding": "utf-16"},
            ".",
        ) from None
    except (OSError, EOFError, ValueError, LookupError, BadZipFile, CalamineError) as error:
        raise RefusalError(f"The file cannot be read: {str(error).strip()}") from error
