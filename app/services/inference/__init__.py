"""Sources and jobs, which run a predictor and pass its results to analysis and reporting."""
