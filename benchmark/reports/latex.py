"""Tables as LaTeX that needs booktabs alone, and a document that gathers them."""

import re
import unicodedata
from dataclasses import replace
from itertools import groupby

from .tables import Entry, Table

_SPELLINGS = {
    **{character: "\\" + character for character in "_&%#${}"},
    **{character: "{" + character + "}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    "ß": r"\ss{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030c\u0327", "`'^~\"vc"))
# What fits on a page of the article class.
_ROWS, _COLUMNS = 40, 6


def _character(character: str) -> str:
    if character in _SPELLINGS or (character.isascii() and character.isprintable()):
        return _SPELLINGS.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    # pdfLaTeX stops at a character that its fonts lack.
    return f"(U+{ord(character):04X})"


def escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(map(_character, " ".join(text.split()))))


def _entry(entry: Entry) -> str:
    text = re.sub(r"(?<!e)-(?=\d)", "$-$", escaped(entry.text))
    return rf"\textbf{{{text}}}" if entry.best else text


def to_latex(table: Table, label: str) -> str:
    marks, width, body = table.footnotes, len(table.header), []
    for group, rows in groupby(table.rows, lambda row: row.group):
        body.append(r"\midrule")
        body += [rf"\multicolumn{{{width}}}{{l}}{{\emph{{{group}}}}} \\"] * bool(group)
        for row in rows:
            own = table.marks(row)
            name = escaped(row.name) + rf"\textsuperscript{{{own}}}" * bool(own)
            body.append(" & ".join([name, *map(_entry, row.entries)]) + r" \\")
    footnotes = [rf"\textsuperscript{{{mark}}}{escaped(text)}." for text, mark in marks.items()]
    lines = [
        r"% Needs booktabs. With graphicx, a wide table shrinks to the line.",
        r"\begin{table*}[htbp]",
        rf"\caption{{{escaped(table.title)}}}\label{{tab:{label}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}\providecommand{\resizebox}[3]{#3}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}",
        r"\toprule",
        " & ".join(map(escaped, table.header)) + r" \\",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\parbox{\linewidth}{\scriptsize",
        *footnotes,
        *map(escaped, table.notes),
        "}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def paged(table: Table, label: str) -> str:
    """A large table as one for each page."""
    pages: list[str] = []
    for top in range(0, len(table.rows), _ROWS):
        for left in range(0, len(table.header) - 1, _COLUMNS):
            part = slice(left, left + _COLUMNS)
            rows = [
                row._replace(entries=row.entries[part]) for row in table.rows[top : top + _ROWS]
            ]
            page = replace(table, header=[table.header[0], *table.header[1:][part]], rows=rows)
            pages.append(to_latex(page, f"{label}-{len(pages) + 1}"))
    # LaTeX holds only so many floats at once.
    return "".join(page + "\\clearpage\n" * (n % 12 == 11) for n, page in enumerate(pages))


def _figure(file: str) -> str:
    # A scatter has a panel for each rival, and can only be read at the size of a page.
    height = 0.95 if file.endswith("-scatter.pdf") else 0.45
    size = rf"width=\linewidth,height={height}\textheight,keepaspectratio"
    return rf"\begin{{center}}\includegraphics[{size}]{{{file}}}\end{{center}}"


def document(titles: dict[str, str], files: list[str]) -> str:
    """Each comparison's paragraph, leaderboard, figures and appendix."""
    lines = [
        r"% Build with pdflatex, bibtex, and pdflatex twice.",
        r"\documentclass{article}",
        r"\usepackage[margin=2.5cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        r"\begin{document}",
    ]
    for name, title in titles.items():
        figures = [
            file for file in files if file.rpartition("-")[0] == name and file.endswith(".pdf")
        ]
        lines += [
            rf"\section{{{escaped(title)}}}",
            *(rf"\input{{{name}{part}.tex}}" for part in ("-protocol", "")),
            *map(_figure, figures),
            rf"\input{{{name}-appendix.tex}}\clearpage",
        ]
    lines += [r"\bibliographystyle{plain}", r"\bibliography{references}", r"\end{document}"]
    return "\n".join(lines) + "\n"
