"""What every HTTP process needs: problems, uploads, executors, the cache and metrics."""
