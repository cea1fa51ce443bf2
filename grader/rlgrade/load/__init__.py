"""Turns a student's files into modules, whatever else is wrong with them."""
