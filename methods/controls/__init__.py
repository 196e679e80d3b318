"""Baselines that show what pretraining adds. Each module here is one control."""
