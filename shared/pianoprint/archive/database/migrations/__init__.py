"""Alembic's scripts. A change to the schema is a new file in versions/ and a new `schema.REVISION`."""
