"""The tests type their programs at the prompt that follows."""
