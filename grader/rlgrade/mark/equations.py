"""Markdown as HTML, with its equations as MathML, which a browser draws with no script or font."""

import html
import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from rlgrade.intake.markdown import safe_html

MAX_TEX = 4000
_EQUATION = re.compile(r'<span class="math (inline|display)">\\[(\[]([^<]*)\\[)\]]</span>')
# A macro can expand without end.
_DEFINITION = re.compile(r"\\(\w*(command|environment)|[egx]?def|let|Declare\w*)\b")
# The converter also passes on links, styles and sizes, which a student must not control.
_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "columnalign", "linethickness"),
    *("stretchy", "fence", "form", "accent", "movablelimits"),
}


def markdown_html(text: str) -> Markup:
    """It can run nothing and load nothing. An equation that cannot be drawn stays TeX."""
    return Markup(_EQUATION.sub(_equation, safe_html(text)))


def _equation(match: re.Match[str]) -> str:
    tex = re.sub(r"(?<=[{])aligned(?=[}])", "align*", html.unescape(match[2]))
    if len(tex) > MAX_TEX or _DEFINITION.search(tex):
        return match[0]
    try:
        return _written(convert_to_element(tex, display=match[1].replace("display", "block")))
    except Exception:
        # The converter's errors have no common class.
        return match[0]


def _written(element: Element) -> str:
    """The converter's own writer leaves a `<` inside `\\text` unescaped."""
    attributes = "".join(
        f' {name}="{html.escape(value)}"'
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES or (name == "width" and re.fullmatch(r"[0-2](\.\d+)?em", value))
    )
    tag = element.tag if re.fullmatch("m[a-z]+", element.tag) else "mrow"
    text = html.escape(html.unescape(element.text or ""))
    return f"<{tag}{attributes}>{text}{''.join(map(_written, element))}</{tag}>"
