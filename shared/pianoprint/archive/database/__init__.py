"""The connection to the database, its tables of jobs, and its migrations."""
