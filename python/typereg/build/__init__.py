"""What setuptools and meson-python need to make one wheel for every CPython. Each module imports its build system."""
