"""Tests: ways to deliver a bank."""
