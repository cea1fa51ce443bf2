"""Reads Markdown, and turns a student's into HTML that is safe in an instructor's page."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from html.parser import HTMLParser
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin

# A longer text, its pictures aside, is taken as plain text: parsing it could take minutes.
MAX_CHARACTERS = 100_000
# A browser runs no script in a picture, even in an SVG.
_PICTURE = re.compile(r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]*")
_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_DISPLAYED = ("math_inline_double", "math_block", "math_block_eqno", "amsmath")


class _AnyAddress(MarkdownIt):
    """Gives each address as it was typed."""

    def normalizeLink(self, url: str) -> str:
        return url

    def validateLink(self, url: str) -> bool:
        return True


class _SafeAddress(_AnyAddress):
    """Leaves any other link as the text that was typed."""

    def validateLink(self, url: str) -> bool:
        return bool(_WEB.match(url) or _PICTURE.fullmatch(url))


def _with_equations(parser: MarkdownIt) -> MarkdownIt:
    parser.enable(["table", "strikethrough"]).use(amsmath_plugin)
    parser.use(texmath_plugin, delimiters="brackets")
    return parser.use(
        dollarmath_plugin, allow_labels=False, allow_blank_lines=False, double_inline=True
    )


def _equation(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    tex = html.escape(tokens[index].content.strip())
    if tokens[index].type in _DISPLAYED:
        return rf'<span class="math display">\[{tex}\]</span>'
    return rf'<span class="math inline">\({tex}\)</span>'


def _picture(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """A picture on the web becomes a link, since loading it would send a request as the reader."""
    address = html.escape(str(tokens[index].attrs["src"]))
    if _WEB.match(address):
        return f'<a href="{address}" rel="noreferrer">{address}</a>'
    return f'<img src="{address}" alt="{html.escape(tokens[index].content)}">'


def _link(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    address = html.escape(str(tokens[index].attrs["href"]))
    return f'<a href="{address}" rel="noreferrer">' if _WEB.match(address) else "<a>"


# A line that starts with a tag would otherwise hide the links and headings below it.
_READER = _with_equations(_AnyAddress()).disable("html_block")
_WRITER = _with_equations(_SafeAddress(options_update={"html": False}))
for _kind in ("math_inline", *_DISPLAYED):
    _WRITER.add_render_rule(_kind, _equation)
_WRITER.add_render_rule("image", _picture)
_WRITER.add_render_rule("link_open", _link)


def safe_html(text: str) -> str:
    r"""Render Markdown so that it can run nothing and load nothing. Raw HTML is shown as text.

    An equation stays TeX, between `\(` and `\)` or `\[` and `\]`, in a span of the class `math`.
    """
    if too_long(text):
        return f"<pre>{html.escape(text)}</pre>"
    short, pictures = shortened(text)
    return _PICTURE.sub(lambda match: pictures.get(match[0], match[0]), _WRITER.render(short))


def shortened(text: str) -> tuple[str, dict[str, str]]:
    """The text with a short address for each picture, and the whole address by the short one.

    The parser reads an address a character at a time, and takes seconds over a photograph.
    """
    pictures: dict[str, str] = {}

    def short(match: re.Match[str]) -> str:
        address = f"data:image/png;base64,{len(pictures)}"
        pictures[address] = match[0]
        return address

    return _PICTURE.sub(short, text), pictures


def parse(text: str, found: dict[str, Any] | None = None) -> list[Token]:
    """Return the blocks of a text. `found` is given its link definitions."""
    return [] if too_long(text) else _READER.parse(text, found)


def too_long(text: str) -> bool:
    return len(_PICTURE.sub("", text)) > MAX_CHARACTERS


def headings(text: str) -> dict[int, Token]:
    """The contents of each heading, by the index of its first line."""
    blocks = parse(shortened(text)[0])
    return {
        block.map[0]: blocks[index + 1]
        for index, block in enumerate(blocks)
        if block.type == "heading_open" and block.map
    }


def readdressed(text: str, new: Callable[[str], str], img_as_markdown: bool = False) -> str:
    """Return the text with `new(address)` for the address of each link and picture.

    With `img_as_markdown`, an `<img>` that gets a `data:` address becomes a Markdown picture.
    """
    found: dict[str, Any] = {}
    blocks = parse(text, found)
    lines = re.split(r"(?<=\n)", text)

    def replace(span: Sequence[int], pattern: str, change: Callable[[], str]) -> None:
        # The parser says on which lines a link is, but not where in them.
        for index in range(*span):
            lines[index] = re.sub(pattern, lambda m: m[1] + change(), lines[index])

    def replace_address(span: Sequence[int], before: str, address: str) -> None:
        replace(span, rf"({before}){re.escape(address)}(?![^\s)>\"'])", lambda: new(address))

    def replace_img(span: Sequence[int], tag: str, address: str) -> None:
        def picture() -> str:
            return f"![]({inlined})" if _PICTURE.fullmatch(inlined := new(address)) else tag

        replace(span, f"(){re.escape(tag)}", picture)

    for definition in found.get("references", {}).values():
        replace_address(definition["map"], r"\]:\s*<?|^\s*<?", definition["href"])
    for block in blocks:
        if not block.map:
            continue
        for tag, address in dict.fromkeys(_addresses(block)):
            if not tag:
                replace_address(block.map, r"\]\(\s*<?", address)
            elif img_as_markdown:
                replace_img(block.map, tag, address)
            else:
                replace_address(block.map, r"\bsrc=[\"']?", address)
    return "".join(lines)


def _addresses(block: Token) -> Iterator[tuple[str, str]]:
    """Yield each address, after its `<img>` tag if it is in one."""
    for token in block.children or ():
        images = _Images()
        if token.type == "html_inline":
            images.feed(token.content)
        address = str(token.attrs.get("src") or token.attrs.get("href") or "")
        for tag, each in [*images.found, ("", address)]:
            if each and (tag or not each.startswith("data:")):
                yield tag, each


class _Images(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[str, str]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img":
            self.found.append((self.get_starttag_text() or "", dict(attrs).get("src") or ""))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        # Some versions of Python raise AssertionError at a `<![` that they do not know.
        return i + len("<![")
