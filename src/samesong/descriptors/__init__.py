"""Descriptors: sound in, sequences of frames out."""
