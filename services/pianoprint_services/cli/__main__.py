"""`python -m pianoprint_services.cli`, for where the script is not on the path."""

from pianoprint_services.cli import main

if __name__ == "__main__":
    main(prog_name="pianoprint")
