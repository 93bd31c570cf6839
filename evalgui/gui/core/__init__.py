"""The store, the job scheduler and the other services of the window."""
