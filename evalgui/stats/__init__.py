"""Statistical methods: distributions, resampling, confidence intervals and paired tests."""
