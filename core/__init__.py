"""What every node shares: lab file, secure channel, MQTT link and metrics."""
