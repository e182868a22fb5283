"""The scikit-learn classes: parameters, validation and delegation."""
