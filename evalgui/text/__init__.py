"""Localized text and number formatting in Arabic and English."""
