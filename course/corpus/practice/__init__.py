"""The synthetic practice corpus: its generator, its phrases and its sealed pile. For staff only."""
