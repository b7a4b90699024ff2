"""Mosquitto's configuration, accounts, ACL, TLS and $SYS metrics."""
