"""The page that describes the API. It loads nothing from another site."""

from pathlib import Path

import bentoml
from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, RedirectResponse

OURS = Path(__file__).parent.parent / "static"
# BentoML installs a copy of Swagger UI, which saves shipping another 1.5 MB.
SWAGGER = Path(bentoml.__file__).parent / "_internal" / "server" / "static_content"
ASSETS = {
    "docs.js": OURS / "docs.js",
    "swagger-ui-bundle.js": SWAGGER / "swagger-ui-bundle.js",
    "swagger-ui.css": SWAGGER / "swagger-ui.css",
}
POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home() -> RedirectResponse:
    return RedirectResponse("docs")


@router.get("/docs")
async def docs() -> FileResponse:
    return FileResponse(OURS / "docs.html", headers={"Content-Security-Policy": POLICY})


@router.get("/docs/{name}")
async def docs_asset(name: str) -> FileResponse:
    if name not in ASSETS:
        raise HTTPException(404)
    return FileResponse(ASSETS[name])
