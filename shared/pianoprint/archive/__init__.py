"""All that is in the database: jobs, access, webhooks and batches."""
