"""The interactive demo of each lesson step."""
