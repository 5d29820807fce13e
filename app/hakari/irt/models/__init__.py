"""Item response models, one file each. base.py says what a model provides."""
