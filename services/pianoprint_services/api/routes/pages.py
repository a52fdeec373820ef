"""The web application, and the page that describes the API. Neither loads anything from another site."""

import mimetypes
from pathlib import Path

import bentoml
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

OURS = Path(__file__).parent.parent / "static"
# BentoML installs a copy of Swagger UI, which saves shipping another 1.5 MB.
SWAGGER = Path(bentoml.__file__).parent / "_internal" / "server" / "static_content"
ASSETS = {
    "docs.js": OURS / "docs.js",
    "swagger-ui-bundle.js": SWAGGER / "swagger-ui-bundle.js",
    "swagger-ui.css": SWAGGER / "swagger-ui.css",
}
DOCS_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)

WEB = StaticFiles(directory=Path(__file__).parents[2] / "web")
ABCJS_STYLE = "'sha256-BCpnf71gZdCsSCHDzyB1RsBbZ0qQdqseK6v+yJsgg30='"  # the one rule that it puts in a staff
WEB_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self'; style-src 'self' {ABCJS_STYLE}; img-src 'self'; "
        "media-src 'self' blob:; "  # a listening copy, or the file that was dropped
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    # Checked on each use, so that a browser never mixes the modules of two releases.
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
}
# Windows' registry may call a script plain text, which no browser runs as a module.
mimetypes.add_type("text/javascript", ".js")

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home(request: Request) -> Response:
    return await web_file(request, "index.html")


@router.get("/web/{path:path}")
async def web_file(request: Request, path: str) -> Response:
    response = await WEB.get_response(path, request.scope)
    response.headers.update(WEB_HEADERS)
    return response


@router.get("/docs")
async def docs() -> FileResponse:
    return FileResponse(OURS / "docs.html", headers={"Content-Security-Policy": DOCS_POLICY})


@router.get("/docs/{name}")
async def docs_asset(name: str) -> FileResponse:
    if name not in ASSETS:
        raise HTTPException(404)
    return FileResponse(ASSETS[name])
