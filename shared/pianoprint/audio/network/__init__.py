"""Sound to notes with transkun's model (Yan and Duan, 2024) in ONNX Runtime. See `notes.find_notes`."""
