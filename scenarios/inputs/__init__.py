"""The images and footage that users give to a command."""
