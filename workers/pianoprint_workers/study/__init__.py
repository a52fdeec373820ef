"""The analyses of the fingerprints paper, on any corpus. Each part is a module with `analyse`."""

PARTS = {
    "classifiers": "Who is playing?",
    "importance": "Melody against harmony",
    "contexts": "Solo against trio",
    "patterns": "Each pianist's vocabulary",
    "components": "How the pianists are related",
    "domains": "The four domains",
    "regions": "Where a model listens",
}
