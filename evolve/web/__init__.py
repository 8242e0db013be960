"""The dashboard: one page, which reads either a server or the data that a report holds."""
