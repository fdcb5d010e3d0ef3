"""Model-assisted labelling: active learning, retraining and promotion."""
