"""Reading, cleaning and writing performances."""
