"""The report's page: its frame, scripts and styles, and the data that they read."""
