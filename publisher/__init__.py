"""The sensor node: sources, batching and the outbox."""
