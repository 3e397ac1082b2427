"""From a lab's files to its next batch, and what there is to say about it."""
