"""Views and chart builders that several workspaces use."""
