"""Read a multipart form of files as it streams in."""

from collections.abc import Callable, Collection, Mapping

from fastapi import Request
from python_multipart.multipart import MultipartParser, parse_options_header

from pianoprint_services.runtime.problems import RefusalError

FORM_ALLOWANCE = 16 * 1024  # bytes of boundaries and part headers around the files

Write = Callable[[bytes], None]


def boundary_of(request: Request) -> bytes | None:
    """None where the body is not a form."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    return options.get(b"boundary") if kind.lower() == b"multipart/form-data" else None


class Form:
    """Passes on the bytes of each field. Starlette's parser would decode a part with no file name."""

    def __init__(self, boundary: bytes, files: Mapping[str, Write]) -> None:
        self._header_name = self._header_value = self._field = b""
        self._files, self._ended = files, False
        self._found: list[str] = []
        self.write = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header_name,
                "on_header_value": self._on_header_value,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_part,
                "on_part_data": lambda data, start, end: files[self._found[-1]](data[start:end]),
                "on_end": self._on_end,
            },
        ).write

    def finish(self) -> None:
        for field in self._files:
            if field not in self._found:
                raise bad_form(f'has no field "{field}"', self._files)
        if not self._ended:
            raise bad_form("ends before its last boundary", self._files)

    def _on_header_name(self, data: bytes, start: int, end: int) -> None:
        self._header_name += data[start:end]

    def _on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._header_value += data[start:end]

    def _on_header_end(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            self._field = parse_options_header(self._header_value)[1].get(b"name", b"")
        self._header_name = self._header_value = b""

    def _on_part(self) -> None:
        field, self._field = self._field.decode(errors="replace"), b""
        if field not in self._files:
            raise bad_form(f'has a field "{field}"', self._files)
        if field in self._found:
            raise bad_form(f"has more than one {field}", self._files)
        self._found.append(field)

    def _on_end(self) -> None:
        self._ended = True


def bad_form(fault: str, files: Collection[str]) -> RefusalError:
    advice = 'Send one file, as the field "file" or as the raw body, and put options in the query.'
    if "file" not in files:
        fields = " and ".join(f'"{field}"' for field in files)
        advice = f"Send multipart/form-data with the files {fields}, and put options in the query."
    return RefusalError(400, "form", f"The multipart form {fault}. {advice}")
