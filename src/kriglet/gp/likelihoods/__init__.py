"""Kinds of response: each gives a solver its targets, and a latent belief its distribution."""
