"""Recipes: TOML files that say which networks to train, and how."""
