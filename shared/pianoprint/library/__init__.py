"""What `import pianoprint` offers: functions that take a user's paths and a model's name."""
