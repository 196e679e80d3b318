"""One loss per file: tensors in, a scalar out."""
