"""`python -m graphsim` is the same as the `graphsim` command."""

from graphsim.cli import start

if __name__ == "__main__":
    start()
