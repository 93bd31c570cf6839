"""The Compare workspace: models, folds and bootstrap replicates."""
