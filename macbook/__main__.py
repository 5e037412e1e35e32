"""``python -m macbook`` is the ``macbook`` command."""

from macbook.cli import main

if __name__ == "__main__":
    main(prog_name="macbook")
