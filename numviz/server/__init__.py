"""Routes, queues, visitors' data and worker processes."""
