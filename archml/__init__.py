"""Choose a machine for a program, and compiler flags for a machine."""
