"""Running jobs: the Celery worker, one attempt at a job, and the subprocess that does the work."""
