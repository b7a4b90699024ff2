"""The `--plugin` option of the commands that take ciphers."""

from argparse import ArgumentParser, Namespace

from ..core.errors import UserError


def add_plugin_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="PATH",
        help="add the ciphers of this C or Python file (may be repeated)",
    )


def load_plugins(arguments: Namespace) -> list[str]:
    """Adds them to the catalog, for child processes too. Returns each file's first cipher."""
    from ..ciphers import CipherError, plugins

    try:
        return [plugins.add(path).name for path in arguments.plugin]
    except CipherError as error:
        raise UserError(str(error)) from error
