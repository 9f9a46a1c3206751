"""The one way to write an output: a draft that is renamed, under the rules for overwriting."""
