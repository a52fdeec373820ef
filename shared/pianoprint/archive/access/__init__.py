"""Who may use a server: API keys, browser sessions, and the answers kept for repeated submissions."""
