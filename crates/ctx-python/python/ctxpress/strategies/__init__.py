"""Stages written in Python."""

from ctxpress.strategies.base import BaseStrategy

__all__ = ["BaseStrategy"]
