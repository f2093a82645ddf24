"""What builds and checks the book. None of it is installed with uqlib."""
