"""Read Word, PowerPoint and OpenDocument files."""
