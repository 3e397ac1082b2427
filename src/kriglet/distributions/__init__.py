"""What a model believes about each row's response, and the transforms that it passes through."""
