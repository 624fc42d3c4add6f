"""Proof that questions grade fairly: right and wrong answers sent through every stage."""
