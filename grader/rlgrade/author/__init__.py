"""What an author needs: generated files, and tests of the checks themselves."""
