"""`python -m harness corpus`: check a corpus, or draft truth for one."""

import argparse

from harness.core.markup import counted, printable


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m harness corpus", description="Work on a corpus.")
    actions = parser.add_subparsers(dest="action", required=True)
    check = actions.add_parser("check", help="list every problem of a corpus, without running anything")
    check.add_argument("path", nargs="?", help="a manifest, a folder or one PDF (default: the sample corpus)")
    check.add_argument("--collection", help="a Zotero collection, in place of the path")
    check.add_argument("--zotero-dir", help="Zotero's data folder (default: Zotero in the home folder)")
    check.add_argument("--zotero-base-path", help="Zotero's Linked Attachment Base Directory")
    actions.add_parser("draft", help="write editable truth files from one or several runs")
    return parser


def main(argv: list[str]) -> int:
    if argv[:1] == ["draft"]:
        from harness.cli import draft_command

        return draft_command.main(argv[1:])
    options = vars(_parser().parse_args(argv))
    del options["action"]

    from harness.corpus.check import check_corpus
    from harness.corpus.load import CorpusSettings

    checked = check_corpus(CorpusSettings(**options))
    for kind, lines in (("note", checked.notes), ("problem", checked.problems)):
        for line in lines:
            print(f"{kind}: {printable(line)}")
    tables = [table for truth in checked.truths for table in truth.tables or ()]
    figures = sum(len(truth.figures or ()) for truth in checked.truths)
    layouts = sum(len(truth.layout.pages) for truth in checked.truths if truth.layout)
    print(
        f"{counted(checked.documents, 'document')}, {counted(checked.pages, 'page')}. "
        f"Truth for {len(checked.truths):,}: {counted(len(tables), 'table')} "
        f"({sum(not table.checked for table in tables):,} unchecked), {counted(figures, 'figure')}, "
        f"{counted(layouts, 'page')} of layout. {counted(len(checked.problems), 'problem')}."
    )
    return 2 if checked.problems else 0
