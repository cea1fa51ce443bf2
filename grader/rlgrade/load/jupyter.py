"""What Jupyter gives every notebook without an import. Here it does nothing."""

from typing import Any


class _Silent:
    """Accepts any call and has any attribute, as a shell or a display's handle would."""

    def __call__(self, *args: Any, **kwargs: Any) -> "_Silent":
        return self

    def __getattr__(self, name: str) -> "_Silent":
        if name.startswith("__"):
            raise AttributeError(name)
        return self


JUPYTER_NAMES = {"display": _Silent(), "get_ipython": _Silent(), "__IPYTHON__": True}
