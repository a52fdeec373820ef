"""Files, folders, zips, tables and text, and writing to disk safely."""
