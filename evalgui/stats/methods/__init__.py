"""The interval methods that metrics name: confidence interval, replicates and paired test."""
