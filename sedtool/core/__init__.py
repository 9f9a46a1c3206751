"""Frozen types that every layer shares. Nothing here touches a file."""
