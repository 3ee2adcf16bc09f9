"""`python -m harness mcp`: the Zotero image tools, served over stdio."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from harness.core.errors import InputError, MissingExtraError
from harness.corpus.zotero import Zotero


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m harness mcp",
        description="Serve the pages, figures, images and tables of a Zotero library over MCP, on stdio.",
    )
    parser.add_argument(
        "--zotero-dir", type=Path, metavar="DIR", help="Zotero's data folder (default: ~/Zotero)"
    )
    parser.add_argument(
        "--zotero-base-path",
        type=Path,
        metavar="DIR",
        help="Zotero's Linked Attachment Base Directory, if set",
    )
    args = parser.parse_args(argv)
    if find_spec("mcp") is None:
        raise MissingExtraError("The MCP server", "mcp")
    zotero = Zotero(args.zotero_dir, args.zotero_base_path)
    if not zotero.folder.is_dir():
        raise InputError(
            f"The Zotero data folder {zotero.folder} does not exist; give yours with --zotero-dir"
        )

    from harness.server.tools import build_server

    build_server(zotero).run()
    return 0
