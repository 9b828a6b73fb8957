"""The life of a monitored table: judging, remembering what is open, accepting and notifying."""
