"""The Learn workspace."""

from evalgui.gui.learn.page import LearnPage

__all__ = ["LearnPage"]
