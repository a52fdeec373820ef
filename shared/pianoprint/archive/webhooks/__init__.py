"""Tell other programs that a job has ended. The sending itself is a worker's."""
